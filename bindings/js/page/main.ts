import { init } from "tercet";
import { openCloud, startCloudTool } from "./cloud-tool.js";
import { element, elements } from "./dom.js";
import { openText, startSecsTool } from "./secs-tool.js";

/** The module in base64, put here by the build so that the page is one file. */
declare const WASM: string;

function showTool(): void {
  const shown = location.hash === "#secs" ? "#secs" : "#cloud";
  for (const link of elements<HTMLAnchorElement>("nav a")) {
    link.ariaCurrent = String(link.hash === shown);
    element(`${link.hash}-tool`).hidden = link.hash !== shown;
  }
}

function acceptDrops(): void {
  const hasFiles = (event: DragEvent) => event.dataTransfer?.types.includes("Files") ?? false;
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    const file = event.dataTransfer?.files[0];
    document.body.classList.remove("dragging");
    if (!file) return;
    event.preventDefault();
    if (location.hash === "#secs" && !/\.sec$/i.test(file.name)) return void openText(file);
    location.hash = "#cloud";
    void openCloud(file);
  });
}

addEventListener("hashchange", showTool);
showTool();
await init(Uint8Array.from(atob(WASM), (byte) => byte.charCodeAt(0)));
startCloudTool();
startSecsTool();
acceptDrops();
document.body.dataset.ready = "";
