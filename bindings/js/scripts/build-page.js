// Joins the page, its script, its style and the module into dist/tercet.html.
import { readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { outputFiles } = await build({
  entryPoints: ["page/main.ts"],
  bundle: true,
  format: "esm",
  write: false,
  define: { WASM: JSON.stringify(readFileSync("dist/tercet.wasm", "base64")) },
});
const page = readFileSync("page/index.html", "utf8")
  .replace("/* style.css */", () => readFileSync("page/style.css", "utf8"))
  .replace("/* main.ts */", () => outputFiles[0].text);
writeFileSync("dist/tercet.html", page);
