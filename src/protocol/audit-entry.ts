/** One line of the audit log. Later releases only add fields. */
export interface AuditEntry {
  seq: number;
  time: string;
  event: string;
  /** Marks what the owner did, also where it concerns an agent. */
  by?: "owner";
  agent?: string;
  tool?: string;
  /** What the call did, such as `Click · Pay`. It never holds typed text. */
  action?: string;
  /** For a write, or a step that was refused: the row or card that its control was in, and the page on which that was. */
  record?: string;
  from?: string;
  /** For a site's answer: the `seq` of the write. */
  of?: number;
  sourceId?: string;
  outcome?: string;
  url?: string;
  detail?: string;
  hash: string;
}
