import { unescapeBuffer } from "node:querystring";

declare module "node:querystring" {
  function unescapeBuffer(text: string): Buffer;
}

/** The bytes in a `data:` address, which Chrome has already percent-encoded. */
export function decodeDataUrl(url: string): { bytes: Buffer; mime: string; charset?: string } {
  const comma = url.indexOf(",");
  const head = url.slice(5, comma);
  const raw = unescapeBuffer(url.slice(comma + 1).replace(/#.*/s, ""));
  return {
    bytes: /;\s*base64\s*$/i.test(head) ? Buffer.from(raw.toString("latin1"), "base64") : raw,
    mime: head,
    charset: /charset=([\w-]{1,40})/i.exec(head)?.[1],
  };
}
