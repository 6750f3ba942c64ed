const go = ({ url }) => ["browser_navigate", { url }];
const click = (target) => ["browser_click", { target }];
const download = () => click("Export");
const fileOf = (_, { sourceId, files }) => ({ sourceId, file: files[0].file });
let turn = 0;

/**
 * For each tool, its input, and the calls that go before each try and are not timed. `input` is given the page's inputs
 * and the result of the last of those calls. `mcp_handoff` is left out, since its time is the owner's.
 */
export const TRIES = {
  browser_navigate: { input: ({ url }) => ({ url }) },
  browser_navigate_back: { before: [go, ({ signIn }) => go({ url: signIn })] },
  browser_snapshot: {},
  browser_scroll: { before: [() => ["browser_scroll", { direction: "top" }]] },
  browser_find: { input: ({ rows }) => ({ text: `Auftrag ${rows - 1}` }) },
  browser_get_text: {},
  browser_extract: {},
  browser_click: { input: ({ rows }) => ({ target: `"Ändern" in "Auftrag ${rows - 1 - (turn++ % 9)}"` }) },
  browser_type: { input: ({ text }) => ({ target: "Notiz", text: `${turn++} ${text}` }) },
  browser_fill_form: {
    input: ({ fields }) => ({
      fields: Array.from({ length: fields }, (_, at) => ({ target: `Feld ${at}`, value: `${turn++}` })),
    }),
  },
  browser_select_option: { input: ({ options }) => ({ target: "Ort", values: [`Ort ${options - 1 - (turn++ % 5)}`] }) },
  browser_press_key: { input: () => ({ key: "Tab" }) },
  browser_hover: { input: () => ({ target: "Zählen" }) },
  browser_drag: { input: () => ({ startTarget: "Karte", endTarget: "Ablage" }) },
  browser_batch: {
    input: ({ fields }) => ({ actions: Array(fields).fill({ name: "click", input: { target: "Zählen" } }) }),
  },
  browser_run: { input: ({ fields }) => ({ code: `for (let n = 0; n < ${fields}; n++) await click("Zählen")` }) },
  browser_wait_for: { input: ({ rows }) => ({ text: `Auftrag ${rows - 1}` }) },
  browser_handle_dialog: { before: [() => click("Fragen")], input: () => ({ accept: true }) },
  browser_tabs: { input: () => ({ action: "list" }) },
  browser_take_screenshot: {},
  browser_pdf_save: {},
  browser_file_upload: { input: ({ upload }) => ({ target: "Anhang", files: [upload] }) },
  browser_mouse_click_xy: { input: () => ({ x: 30, y: 30 }) },
  browser_mouse_drag_xy: { input: () => ({ startX: 20, startY: 30, endX: 90, endY: 30 }) },
  browser_console_messages: {},
  browser_network_requests: {},
  browser_evaluate: { set: "script", input: () => ({ function: "() => document.links.length" }) },
  mcp_status: {},
  mcp_artifact_read: { before: [download], input: fileOf },
  mcp_import: { before: [download], input: fileOf },
  receipts_list: {},
  browser_sign_in: { set: "login", before: [({ signIn }) => go({ url: signIn })] },
  browser_close: { before: [go] },
};
