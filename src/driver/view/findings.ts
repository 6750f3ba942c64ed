/** Something that settling met, which the agent needs to know. */
export type Finding =
  | { kind: "tab-gone" | "popup-closed" | "approval-pending" | "file-chooser" }
  /** `openersNotes` are those of the tab that was left. */
  | { kind: "popup-followed"; tab: string; index: number; openersNotes: string[] }
  | { kind: "downloads-held" | "downloads-coming"; count: number };

function describe(finding: Finding): string | string[] {
  switch (finding.kind) {
    case "tab-gone":
      return "tab-gone: the tab closed, or a password manager's menu took it until the menu closes.";
    case "popup-closed":
      return "The popup closed. Its opener is the current tab again.";
    case "popup-followed":
      return [
        ...finding.openersNotes,
        `The page opened tab ${finding.index}, which is now the current tab. Its name is ${finding.tab}.`,
      ];
    case "approval-pending":
      return "approval-needed: a request is waiting for the owner, and goes out only if they approve. Do not repeat the action.";
    case "downloads-coming":
      return `${finding.count} more download(s) that the page asked for are to follow. Wait for them with mcp_status.`;
    case "downloads-held":
      return `${finding.count} more download(s) that the page asked for have not begun: Chrome holds back further downloads from one click. Get them one at a time, or have the owner allow them with mcp_handoff.`;
    case "file-chooser":
      return "file-chooser: the page asks for a file. Give it with browser_file_upload, or call mcp_handoff.";
  }
}

export const describeFindings = (findings: Finding[]): string[] => findings.flatMap(describe);
