// What S3 adds to HTTP. libcurl can sign too, but before 8.0 servers refuse its signatures.
#pragma once

#include "modules/remote/http_client.hpp"

namespace hawk::remote {

/// Fills in the endpoint, the region and any credentials that the options lack, from the AWS_
/// variables and the credentials file. Throws an input error.
void add_aws_settings(const Environment& environment, Options& options);
/// The URL of the bucket, with no slash at its end.
std::string bucket_url(const Options& options);
/// Adds the headers of Signature Version 4. The URL must have no query.
void sign_for_s3(HttpRequest& request, const Options& options);

}  // namespace hawk::remote
