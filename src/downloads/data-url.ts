import { MIMEType } from "node:util";
import { ignore } from "../errors.ts";

/** What the standard makes of an address that declares no type, whatever its bytes are. */
const UNDECLARED = "text/plain;charset=US-ASCII";

/** The bytes in a `data:` address. Undefined where it is malformed. */
export async function decodeDataUrl(
  url: string,
): Promise<{ bytes: Buffer; mime?: string; charset?: string } | undefined> {
  const response = url.startsWith("data:") && (await fetch(url).catch(ignore));
  if (!response) return undefined;
  const bytes = Buffer.from(await response.arrayBuffer());
  const declared = response.headers.get("content-type") ?? UNDECLARED;
  if (declared === UNDECLARED) return { bytes };
  const { essence, params } = new MIMEType(declared);
  return { bytes, mime: essence, charset: params.get("charset")?.slice(0, 40) };
}
