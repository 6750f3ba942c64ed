/// <reference lib="es2026.typedarrays" />
import { centre } from "../dom/geometry.ts";
import { elementOf, Refusal } from "../dom/ids.ts";
import { announce } from "./fields.ts";

/** Files arrive as bytes, in pieces. No path on this computer is ever named to the browser. */
let parts: Array<Uint8Array<ArrayBuffer>> = [];
let files: File[] = [];

export function startUpload(): void {
  parts = [];
  files = [];
}

export function addBytes(base64: string): void {
  parts.push(Uint8Array.fromBase64(base64));
}

export function endFile(name: string, type: string): void {
  files.push(new File(parts, name, { type }));
  parts = [];
}

/** Puts the files into a file input, or drops them on anything else. */
export function deliverFiles(id: number): void {
  const element = elementOf(id);
  const input = element instanceof HTMLLabelElement ? element.control : element;
  handOver(input instanceof HTMLInputElement && input.type === "file" ? input : element);
}

export function handOver(element: Element): void {
  const dataTransfer = new DataTransfer();
  for (const file of files.splice(0)) dataTransfer.items.add(file);
  if (element instanceof HTMLInputElement && element.type === "file") {
    if (dataTransfer.files.length > 1 && !element.multiple)
      throw new Refusal("bad-arguments", "That input takes one file. Upload them one at a time.");
    element.files = dataTransfer.files;
    return announce(element);
  }
  const { x: clientX, y: clientY } = centre(element.getBoundingClientRect());
  const init = { dataTransfer, clientX, clientY, bubbles: true, cancelable: true, composed: true };
  const taken = ["dragenter", "dragover", "drop"].map((type) => !element.dispatchEvent(new DragEvent(type, init)));
  if (!taken.includes(true))
    throw new Refusal(
      "not-editable",
      "That element opens no file chooser and takes no drop. Choose the upload control.",
    );
}
