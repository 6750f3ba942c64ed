import { randomBytes } from "node:crypto";
import { gzipSync } from "node:zlib";
import { attachment } from "./site.ts";

const PDF =
  "%PDF-1.1\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>endobj\ntrailer<</Root 1 0 R>>\n%";

const typed = (type) => (bytes) => (response) => void response.setHeader("content-type", type).end(bytes);
const link =
  (more = "") =>
  (file) =>
    `<a href="${file}" ${more}>Get</a>`;
const button = (script) => `<button onclick="${script.replaceAll('"', "&quot;")}">Get</button>`;
const inserted = (html) => button(`document.body.insertAdjacentHTML("beforeend", '${html}')`);
const form =
  (more = "") =>
  (file) =>
    `<form method=post action="${file}" ${more}><input type=hidden name=q value=1><button>Get</button></form>`;
const blobOf = (bytes, type = "text/csv") =>
  `window.URL.createObjectURL(new Blob([Uint8Array.from(atob("${bytes.toString("base64")}"), (c) => c.charCodeAt(0))], {type: "${type}"}))`;
const save = (url) =>
  `const u = ${url}, a = document.createElement("a"); a.href = u; a.download = "made.csv"; a.click(); window.URL.revokeObjectURL(u)`;
const framed = (host, inner) => (file, bytes, site) => `<iframe src="${site.page(inner(file, bytes), host)}"></iframe>`;

/** Every way in which a click on "Get" gives a person a file: its page, and how the file is served, if it is. */
export const DOWNLOAD_KINDS = {
  "attachment by GET": { page: link() },
  "attachment by POST": { page: form() },
  "through a redirect": {
    page: (file, _, site) =>
      link()(site.page((response) => void response.writeHead(302, { location: `http://cdn.invalid${file}` }).end())),
  },
  compressed: {
    page: link(),
    serve: (bytes) => attachment(gzipSync(bytes), "report.csv", { "content-encoding": "gzip" }),
  },
  chunked: {
    page: link(),
    serve: (bytes) => (response) => {
      response.writeHead(200, { "content-disposition": "attachment" }).write(bytes.subarray(0, 100));
      setTimeout(() => response.end(bytes.subarray(100)), 50);
    },
  },
  "download attribute": { page: link("download=named.txt"), serve: typed("text/plain"), name: "named.txt" },
  "a type that Chrome saves": { page: link(), serve: typed("application/zip") },
  "inline PDF": { page: link(), serve: typed("application/pdf"), prefix: PDF },
  "inline PDF in a new tab": { page: link("target=_blank"), serve: typed("application/pdf"), prefix: PDF },
  "inline PDF in a frame": {
    page: (file) => inserted(`<iframe src="${file}"></iframe>`),
    serve: typed("application/pdf"),
    prefix: PDF,
  },
  "blob, revoked at once": { page: (_, bytes) => button(save(blobOf(bytes))), requests: 0, name: "made.csv" },
  "blob in a new tab": { page: (_, bytes) => button(`window.open(${blobOf(bytes)})`), requests: 0 },
  "PDF blob in a new tab": {
    page: (_, bytes) => button(`window.open(${blobOf(bytes, "application/pdf")})`),
    requests: 0,
    prefix: PDF,
  },
  "data address": {
    page: (_, bytes) => link("download=inline.bin")(`data:application/octet-stream;base64,${bytes.toString("base64")}`),
    requests: 0,
    name: "inline.bin",
  },
  "built from a fetch": {
    page: (file) =>
      button(`fetch("${file}").then((r) => r.blob()).then((b) => { ${save("window.URL.createObjectURL(b)")} })`),
  },
  "in a same-site frame": { page: framed("shop.invalid", link()) },
  "in a cross-site frame": { page: framed("frame.invalid", link()) },
  "blob in a cross-site frame": {
    page: framed("frame.invalid", (_, bytes) => button(save(blobOf(bytes)))),
    requests: 0,
  },
  "into a hidden frame": {
    page: (file) =>
      button(`document.body.append(Object.assign(document.createElement("iframe"), {hidden: true, src: "${file}"}))`),
  },
  "link to a new tab": { page: link("target=_blank") },
  "POST to a new tab": { page: form("target=_blank") },
  "window.open": { page: (file) => button(`window.open("${file}")`) },
  "window.open with noopener": { page: (file) => button(`window.open("${file}", "_blank", "noopener,width=300")`) },
  "blank window, then its location": { page: (file) => button(`window.open().location = "${file}"`) },
  "window.open under a strict policy": {
    page: (file) =>
      `<meta http-equiv=content-security-policy content="connect-src 'none'">${button(`window.open("${file}")`)}`,
  },
};

/** Serves one kind with fresh bytes. */
export function offer(site, { page, serve = attachment, prefix = "" }) {
  const bytes = Buffer.concat([Buffer.from(prefix), randomBytes(3000), Buffer.from(prefix && "\n%%EOF\n")]);
  const file = site.route(`/file-${randomBytes(4).toString("hex")}`, serve(bytes));
  return { bytes, file, url: site.page(page(file, bytes, site)) };
}
