import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { attachment } from "../../test/support/site.ts";

/** A usual input is ten times a small one, and a large one ten times that. */
export const SIZES = {
  small: { rows: 30, fields: 2, characters: 20, options: 10, bytes: 100_000 },
  large: { rows: 3000, fields: 50, characters: 20_000, options: 2000, bytes: 10_000_000 },
};

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at)).join("");

/** What the tools are tried on: a page with one of everything, a file to download and one to upload. */
export function inputsOf(site, folder, { rows, fields, characters, options, bytes }) {
  const line = (at) => `${at},Lieferung ${randomBytes(12).toString("hex")},${at % 977}.50\n`;
  const csv = times(bytes / 50, line);
  const upload = path.join(folder, `${bytes}.csv`);
  fs.writeFileSync(upload, csv);
  const row = (at) =>
    `<tr><td><input type=checkbox aria-label="Auftrag ${at} wählen"><td><a href=#${at}>Auftrag ${at}</a><td>Kunde ${at % 89}<td>${at % 977},50 €<td><button onclick=count()>Ändern</button>`;
  const list = `<table><tr><th>Wahl<th>Auftrag<th>Kunde<th>Betrag<th>Aktion${times(rows, row)}</table>`;
  const url = site.page(`<title>Aufträge</title><h1>Aufträge</h1><p id=out>Bereit</p>
    <script>count = () => (out.textContent = "Zähler " + (window.n = (window.n ?? 0) + 1)); for (let n = 0; n < ${rows / 10}; n++) console.log("Zeile", n)</script>
    <button onclick=count()>Zählen</button><button onclick="confirm('Sicher?'); count()">Fragen</button>
    <a href=${site.route(`/export-${bytes}`, attachment(csv))}>Export</a>
    <span draggable=true>Karte</span> <span ondragover="return false" ondrop=count()>Ablage</span>
    <label>Anhang <input type=file></label><label>Notiz <textarea></textarea></label>
    <label>Ort <select>${times(options, (at) => `<option>Ort ${at}`)}</select></label>
    <p>${times(fields, (at) => `<label>Feld ${at} <input size=4></label>`)}</p>${list}`);
  const account = site.page(`<title>Konto</title><a href=/abmelden>Abmelden</a>${list}`, "konto.invalid");
  const signIn = site.page(
    (response, { method }) =>
      method === "POST"
        ? void response.writeHead(303, { location: account, "set-cookie": `session=${Math.random()}` }).end()
        : `<title>Login</title><h1>Anmelden</h1><form method=post><label>Name <input name=user autocomplete=username></label>
          <label>Passwort <input name=pass type=password autocomplete=current-password></label><button>Anmelden</button></form>`,
    "konto.invalid",
  );
  return { url, signIn, upload, rows, fields, options, text: times(characters / 10, () => "Grüße, Ida") };
}
