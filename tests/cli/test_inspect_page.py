"""The page of hawk inspect --html, in a real browser."""

import html
import json
import re

import pytest
from binaries import ptx_of, write_wheel
from harness import need, need_program

MARKUP = "</script><img/src=x/onerror=alert`1`><!--/*DATA*/&amp;"
# This uses the page as a reader would, and leaves what it saw in the page.
READER = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const names = () => all("#kernels td.name").map((each) => each.textContent);
const click = (selector, text) =>
  all(selector).find((each) => (each.title || each.textContent).startsWith(text)).click();
const area = (tile) => parseFloat(tile.style.width) * parseFloat(tile.style.height);
const map = document.getElementById("treemap"), filter = document.getElementById("filter");
const seen = {
  count: document.getElementById("count").textContent,
  grid: all("#grid tr").map((row) => [...row.cells].map((cell) => cell.textContent)),
  tiles: all("#treemap .outer").map(
    (tile) => [tile.title, area(tile) / map.clientWidth / map.clientHeight]),
};
click("#kernels th button", "Kernel");
seen.ascending = names().filter((name) => name.startsWith("k")).slice(0, 3);
click("#kernels th button", "Kernel");
seen.descending = names().find((name) => name.startsWith("k"));
document.getElementById("more").click();
seen.rows = names().length;
filter.value = "ONERROR sm_80";
filter.dispatchEvent(new Event("input"));
seen.filtered = names();
click("#treemap .outer", "sm_80");
seen.opened = all("#treemap .inner").map((tile) => tile.title);
seen.images = document.images.length;
seen.title = document.title;
seen.requests = performance.getEntriesByType("resource").length;
document.body.replaceChildren(document.createElement("pre"));
document.body.firstChild.textContent = JSON.stringify(seen);
</script>"""


def read_in_browser(ws, page):
    page.write_text(page.read_text().replace("</body>", READER + "</body>"))
    options = ["--no-sandbox", "--disable-gpu", "--disable-background-networking", "--log-level=3"]
    options += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={ws.root}/browser"]
    shown = ws.tool(need_program("chromium-headless-shell"), *options, "--dump-dom", page.as_uri())
    return json.loads(html.unescape(re.search("<pre>(.*)</pre>", shown)[1]))


@pytest.mark.slow
def test_a_page_with_ten_thousand_kernels_and_markup_in_a_name(ws):
    placeholder = "x" * len(MARKUP)
    ws.write("k.cu", need("nvrtc").source("1").replace("void k(", f"void {placeholder}("))
    cubin = ws.output(ws.build("k.cu", "--plugin=nvrtc", "--arch=sm_80", "--emit=cubin"))
    members = {
        "<b>bold.cubin": cubin.replace(placeholder.encode(), MARKUP.encode()),
        "many.ptx": ptx_of([f"k{i}" for i in range(10_000)], "sm_75"),
    }
    write_wheel(ws.dir / "pkg.whl", members)
    found = ws.run("inspect", "pkg.whl", "--html=page.html", "--on=A100,T4", "--json").json
    seen = read_in_browser(ws, ws.dir / "page.html")

    assert seen["count"].startswith("10,001 rows")
    assert (seen["ascending"], seen["descending"], seen["rows"]) == (
        ["k0", "k1", "k2"],
        "k9999",
        400,
    )
    assert seen["filtered"] == [MARKUP]
    assert any(title.startswith(MARKUP) for title in seen["opened"])
    assert (seen["images"], seen["title"], seen["requests"]) == (0, "pkg.whl", 0)
    assert seen["grid"] == [
        ["", "A100", "T4"],
        ["All of it", "jit", "1/2"],
        ["<b>bold.cubin", "native", "none"],
        ["many.ptx", "jit", "jit"],
    ]
    sizes = {each["arch"]: each["wheel_bytes"] for each in found["sizes"] if each["arch"]}
    shares = {arch: size / sum(sizes.values()) for arch, size in sizes.items()}
    assert {title.split(":")[0]: area for title, area in seen["tiles"]} == pytest.approx(
        shares, abs=0.001
    )
