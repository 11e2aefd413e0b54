/** Converts between hex and SML as the user types. */
import { TercetError, secs } from "tercet";
import { count, element, elements, messageOf, tell, withText } from "./dom.js";

const EXAMPLE = `S6F11 W
<L
  <U4 1207>
  <U4 4050>
  <L
    <L <U4 10>
      <L <A "LOT42"> <U1 25> <F4 21.5 21.7> <BOOLEAN T>>
    >
  >
>.

S2F42
<L <B 0x02> <L>>.
`;
/** More would make the page slow to lay out. Copy takes all. */
const SHOWN_CHARACTERS = 200_000;
const MAX_FILE_BYTES = 16 << 20;

const input = element<HTMLTextAreaElement>("#secs-input");
const note = element("#secs-note");
let result = "";
let wasHex: boolean | undefined;

interface Reading {
  isHex: boolean;
  messages: secs.Message[];
  warning?: string;
}

function read(text: string): Reading {
  let bytes: Uint8Array;
  try {
    bytes = secs.parseHex(text);
  } catch (notHex) {
    let warning: string | undefined;
    try {
      const messages = secs.parseAllSml(text, { counts: "none", onWarning: (it) => (warning = it) });
      return { isHex: false, messages, warning };
    } catch (notSml) {
      // The reader that got further knows better what was meant.
      const reach = (error: unknown) => (error instanceof TercetError ? (error.offset ?? 0) : 0);
      throw reach(notHex) > reach(notSml) && !text.includes("<") ? notHex : notSml;
    }
  }
  // No item starts with 0, and every frame under 16 MiB does.
  return { isHex: true, messages: bytes[0] === 0 ? secs.decodeFrames(bytes) : [{ body: bytes }] };
}

function toHex(message: secs.Message): string {
  const bytes = message.header ? secs.encodeFrame(message) : message.body;
  const pairs = Array.from(bytes, (byte, at) => byte.toString(16).padStart(2, "0") + (at % 16 === 15 ? "\n" : " "));
  return pairs.join("").toUpperCase().trimEnd();
}

const FORMS: Record<string, (message: secs.Message) => string> = {
  sml: (message) => secs.toSml(message, { names: true }),
  hex: toHex,
  explained: (message) => secs.explain(message, { names: true }).trimEnd(),
  json: secs.toJson,
};

const TOKENS = /("[^"\n]*")|(\/\/.*|\/\*.*?\*\/)|((?<=<)[A-Z]+\d*)|(\bS\d+F\d+(?: W)?)/g;
const TOKEN_CLASSES = ["string", "comment", "format", "header"];

function show(text: string): void {
  result = text;
  const [shown, pieces] = [text.slice(0, SHOWN_CHARACTERS), new DocumentFragment()];
  let end = 0;
  for (const token of shown.matchAll(TOKENS)) {
    pieces.append(shown.slice(end, token.index), withText("span", token[0], TOKEN_CLASSES[token.indexOf(token[0], 1) - 1]));
    end = token.index + token[0].length;
  }
  pieces.append(shown.slice(end));
  if (text !== shown) pieces.append(withText("span", "\n\nThe rest is not shown, but Copy takes it all.", "comment"));
  element("#secs-output").replaceChildren(pieces);
}

function describe({ isHex, messages }: Reading): string {
  const framed = messages.some(({ header }) => header);
  return `${isHex ? "Hex" : "SML"} · ${count(messages.length, !framed ? "item" : isHex ? "HSMS frame" : "message")}`;
}

function convert(): void {
  const badge = element("#secs-kind");
  tell(note, "");
  tell(badge, "");
  show("");
  if (!input.value.trim()) return;
  let reading: Reading | undefined;
  try {
    reading = read(input.value);
    if (reading.isHex !== wasHex) element<HTMLInputElement>(`#secs-form [value=${reading.isHex ? "sml" : "hex"}]`).checked = true;
    wasHex = reading.isHex;
    tell(badge, describe(reading));
    note.className = "warning";
    tell(note, reading.warning ?? "");
    show(reading.messages.map(FORMS[element<HTMLInputElement>("#secs-form :checked").value]).join("\n\n"));
  } catch (error) {
    note.className = "error";
    tell(note, messageOf(error));
    // The bytes before a fault help to find it.
    if (reading) show(reading.messages.map(FORMS.explained).join("\n\n"));
  }
}

export async function openText(file: File): Promise<void> {
  if (file.size > MAX_FILE_BYTES) {
    note.className = "error";
    return tell(note, `${file.name} is over 16 MiB: use \`tercet secs\` for a file of this size.`);
  }
  input.value = await file.text();
  convert();
}

export function startSecsTool(): void {
  input.addEventListener("input", convert);
  element("#secs-form").addEventListener("change", convert);
  for (const button of elements("[data-example]")) {
    button.addEventListener("click", () => {
      input.value = button.dataset.example === "sml" ? EXAMPLE : secs.parseAllSml(EXAMPLE).map(toHex).join("\n\n");
      convert();
    });
  }
  const copy = element("#copy");
  copy.addEventListener("click", async () => {
    await navigator.clipboard.writeText(result);
    copy.textContent = "Copied";
    setTimeout(() => (copy.textContent = "Copy"), 1200);
  });
  convert();
}
