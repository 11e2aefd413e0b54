// Drives the page in the Chromium on the PATH, or in $CHROMIUM. $SCREENSHOTS names a folder for pictures.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { cloud, init } from "tercet";

await init();
const dist = new URL("../dist/", import.meta.url);
const server = createServer(async ({ url }, response) => {
  const type = url.endsWith(".js") ? "text/javascript" : "text/html";
  response.writeHead(200, { "content-type": type }).end(await readFile(new URL(`.${url}`, dist)).catch(() => ""));
}).listen(0, "127.0.0.1");
await once(server, "listening");
const origin = `http://127.0.0.1:${server.address().port}`;

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
  args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(async () => {
  await browser.close();
  server.close();
});

function onPage(name, url, steps) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1100, height: 680 } });
    const [errors, requests] = [[], []];
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => errors.push(error));
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(url);
    await page.waitForSelector("body[data-ready]");
    await steps(page);
    assert.deepEqual([errors, requests.length], [[], 1]);
    await page.close();
  });
}

async function keep(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
}

/** The middle of the canvas, clear of the panel. */
async function picture(page) {
  await page.evaluate(() => new Promise(requestAnimationFrame));
  return (await page.screenshot({ clip: { x: 450, y: 250, width: 200, height: 200 } })).toString("base64");
}

function centrePixel(page, png) {
  return page.evaluate(async (png) => {
    const context = new OffscreenCanvas(200, 200).getContext("2d");
    context.drawImage(await createImageBitmap(new Blob([Uint8Array.from(atob(png), (c) => c.charCodeAt(0))])), 0, 0);
    return [...context.getImageData(100, 100, 1, 1).data];
  }, png);
}

async function drop(page, name, bytes) {
  const dataTransfer = await page.evaluateHandle(([name, bytes]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(bytes)], name));
    return transfer;
  }, [name, [...bytes]]);
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

/** A red plain with a ripple, far from the origin as surveys are. */
function redPlain() {
  const fill = (Values, value) => Values.from({ length: 200 * 200 }, (_, i) => value(i % 200, Math.floor(i / 200)));
  const columns = { red: fill(Uint16Array, () => 60000), green: fill(Uint16Array, () => 0), blue: fill(Uint16Array, () => 0) };
  const [x, y, z] = [(x) => 100 * x, (_, y) => 100 * y, (x, y) => 200 * Math.sin(x / 9) + y].map((axis) => fill(Int32Array, axis));
  return cloud.encode({ x, y, z, columns, scale: [0.01, 0.01, 0.01], offset: [6e5, 5e6, 400] }, { chunkPoints: 4096 });
}

onPage("a dropped cloud is drawn and orbits, with no server", new URL("tercet.html", dist).href, async (page) => {
  await keep(page, "welcome");
  await drop(page, "<b>plain</b>.sec", redPlain());
  await page.getByText("chunks loaded").waitFor();
  assert.equal(await page.textContent("#file-name"), "<b>plain</b>.sec");
  assert.match(await page.textContent("#facts"), /40,000/);
  const first = await picture(page);
  const [red, green] = await centrePixel(page, first);
  assert.ok(red > 70 && green < 10, `the plain is drawn as ${red}, ${green}`);

  await page.mouse.move(700, 400);
  await page.mouse.down();
  await page.mouse.move(800, 330);
  await page.mouse.up();
  assert.notEqual(await picture(page), first);
  await page.click("#reset-view");
  assert.equal(await picture(page), first);
  await page.getByText("Height").click();
  assert.ok((await centrePixel(page, await picture(page)))[1] > 10);
});

onPage("bad files are named, and whole chunks still show", `${origin}/tercet.html`, async (page) => {
  await drop(page, "notes.txt", Buffer.from("These are not points. ".repeat(20)));
  await page.getByRole("alert").getByText("notes.txt").waitFor();
  await keep(page, "refused");
  const damaged = redPlain();
  damaged[damaged.length >> 1] ^= 1;
  await drop(page, "damaged.sec", damaged);
  await page.getByText("1 chunk could not be read").waitFor();
});

onPage("the sample loads", `${origin}/tercet.html`, async (page) => {
  await page.click("#sample-cloud");
  await page.getByText("chunks loaded").waitFor();
  assert.deepEqual([await page.isChecked("[value=height]"), await page.isDisabled("[value=rgb]")], [true, true]);
  await keep(page, "cloud");
});

onPage("hex and SML convert to each other", `${origin}/tercet.html#secs`, async (page) => {
  const convert = async (text) => {
    await page.fill("#secs-input", text);
    return [await page.textContent("#secs-output"), await page.textContent("#secs-note")];
  };
  assert.deepEqual(await convert('<L <A "Hi"> <U1 5>>'), ["01 02 41 02 48 69 A5 01 05", ""]);
  assert.deepEqual(await convert("0x41, 0x03, 0x3C, 0x69, 0x3E"), ['<A [3] "<i>">', ""]);
  assert.match((await convert("01 02 41 05 48 69"))[1], /byte 2, item \$\[0\]/);
  await keep(page, "secs-fault");
  assert.match((await convert("41 02 48 6"))[1], /line 1, column 10/);
  assert.match((await convert("S1F3 W\n<L <U1 300>>"))[1], /line 2/);
  assert.match((await convert("<L [2] <U1 3>>"))[1], /declares 2/);
  await page.getByText("Example hex").click();
  assert.match(await page.textContent("#secs-output"), /S6F11 W.*CEID.*LOT42/s);
  await keep(page, "secs");
});

test("the package runs in a browser without a bundler", async () => {
  const page = await browser.newPage();
  await page.goto(`${origin}/blank`);
  const ids = await page.evaluate(async () => {
    const { init, semq } = await import("/index.js");
    await init();
    return [...semq.Codec.quant(2, 4).encode(Float32Array.of(0.6, 0.8), { ids: [7n] }).ids()];
  });
  assert.deepEqual(ids, [7n]);
});
