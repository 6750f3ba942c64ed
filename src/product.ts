import { fileURLToPath } from "node:url";
import manifest from "../package.json" with { type: "json" };

export const PRODUCT = { name: manifest.name, version: manifest.version, description: manifest.description };

/** A file that the build put beside the running code. */
export function builtFile(name: string): string {
  return fileURLToPath(new URL(name, import.meta.url));
}
