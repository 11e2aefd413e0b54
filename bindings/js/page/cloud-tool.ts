/** Opens a .sec file, and hands it to the viewer chunk by chunk. */
import { cloud } from "tercet";
import { count, element, elements, messageOf, tell, withText } from "./dom.js";
import { sampleCloud } from "./sample.js";
import { Scene } from "./scene.js";
import { type Colouring, Viewer } from "./viewer.js";

/** Decoding pauses this often, to draw and to take input. */
const SLICE_MILLISECONDS = 40;
const MAX_FILE_BYTES = 2 ** 31 - 1;

const problem = element("#cloud-error");
let viewer: Viewer | undefined;
/** Counts openings, so that one in progress stops when another starts. */
let latest = 0;

function fileSize(bytes: number): string {
  const [unit, size] = bytes < 1e6 ? ["kB", bytes / 1e3] : ["MB", bytes / 1e6];
  return `${size.toFixed(1)} ${unit}`;
}

function showFacts(file: File, reader: cloud.Reader): void {
  const { min, max } = reader.extent;
  const sides = max.map((end, axis) => Math.max(end - min[axis], 0).toLocaleString("en", { maximumSignificantDigits: 4 }));
  const facts = {
    Points: reader.length.toLocaleString("en"),
    Size: `${fileSize(file.size)}, ${((8 * file.size) / reader.length).toFixed(1)} bits a point`,
    Extent: sides.join(" × "),
    Columns: reader.columns.join(", ") || "none",
    ...(reader.crs && { CRS: /"([^"]+)"/.exec(reader.crs)?.[1] ?? reader.crs }),
  };
  const rows = Object.entries(facts).flatMap(([name, value]) => [withText("dt", name), Object.assign(withText("dd", value), { title: value })]);
  element("#facts").replaceChildren(...rows);
  element("#file-name").textContent = file.name;
  element("#welcome").hidden = true;
  element("#panel").hidden = element("#gestures").hidden = false;
}

function offerColourings(scene: Scene, view: Viewer): void {
  for (const choice of elements<HTMLInputElement>("#colouring input")) {
    choice.disabled = !scene.colourings.includes(choice.value as Colouring);
    choice.checked = choice.value === view.colouring;
  }
}

async function load(reader: cloud.Reader, scene: Scene, view: Viewer, opening: number): Promise<void> {
  const [progress, status] = [element<HTMLProgressElement>("#progress"), element("#cloud-status")];
  const total = (progress.max = reader.chunks.length);
  const faults: string[] = [];
  let [next, spent] = [0, 0];
  while (next < total) {
    const start = performance.now();
    do {
      try {
        view.add(scene.take(reader.readChunk(next, { columns: scene.columns })));
      } catch (error) {
        faults.push(messageOf(error));
      }
    } while (++next < total && performance.now() - start < SLICE_MILLISECONDS);
    spent += performance.now() - start;
    progress.value = next;
    status.textContent = `Decoding: ${next} of ${count(total, "chunk")}`;
    // Many files have colour columns that hold only zeros.
    if (view.colouring === "height" && scene.gainedColour()) view.colouring = "rgb";
    offerColourings(scene, view);
    await view.redraw();
    if (opening !== latest) return;
  }
  const thinned = scene.stride > 1 ? `; showing 1 point in ${scene.stride}` : "";
  status.textContent = `${count(total - faults.length, "chunk")} loaded in ${(spent / 1000).toFixed(2)} s${thinned}`;
  if (faults.length) tell(problem, `${count(faults.length, "chunk")} could not be read, and the rest is shown. ${faults[0]}`);
}

export async function openCloud(file: File): Promise<void> {
  let reader: cloud.Reader | undefined;
  tell(problem, "");
  try {
    if (file.size > MAX_FILE_BYTES) throw new Error("it is over 2 GiB: cut out a region with `tercet cloud query`");
    reader = new cloud.Reader(await file.arrayBuffer());
    if (!(reader.extent.min[0] <= reader.extent.max[0])) throw new Error("it has no points to show");
    viewer ??= new Viewer(element<HTMLCanvasElement>("canvas"));
    const scene = new Scene(reader);
    viewer.start(scene);
    showFacts(file, reader);
    await load(reader, scene, viewer, ++latest);
  } catch (error) {
    tell(problem, `${file.name}: ${messageOf(error)}`);
  } finally {
    reader?.free();
  }
}

export function startCloudTool(): void {
  const chooser = element<HTMLInputElement>("#file");
  for (const button of elements("[data-choose]")) button.addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    if (chooser.files?.length) void openCloud(chooser.files[0]);
    chooser.value = "";
  });
  element("#sample-cloud").addEventListener("click", () => void openCloud(new File([sampleCloud()], "island.sec")));
  element("#reset-view").addEventListener("click", () => viewer?.resetView());
  element("#colouring").addEventListener("change", ({ target }) => {
    viewer!.colouring = (target as HTMLInputElement).value as Colouring;
    void viewer!.redraw();
  });
  element("#point-size").addEventListener("input", ({ target }) => {
    viewer!.pointScale = 2 ** (target as HTMLInputElement).valueAsNumber;
    void viewer!.redraw();
  });
}
