import { z } from "zod";
import type { Changes } from "../events.ts";
import type { LoginChange, LoginRow, NewLogin } from "../protocol/logins.ts";
import type {
  AgentLimits,
  AuditEntry,
  AuditFilter,
  FileRow,
  RuleChange,
  RunTotals,
  Status,
} from "../protocol/owner.ts";
import type { NewPhone, PhoneInvitation } from "../protocol/phone.ts";
import type { OwnerReport, ReportRequest } from "../protocol/report.ts";
import type { RememberedAnswer, Rule, SiteRules } from "../protocol/rules.ts";
import type { Focus, FrozenPicture, ScreenFrame, ScreenInput, Watched } from "../protocol/screen.ts";
import type { Settings } from "../protocol/settings.ts";
import type { ToolSet } from "../tools/table.ts";

const pixel = z.number().min(0).max(100_000);

export const annotationSchema = z.object({
  /** The id of the picture that was marked. Without one, the marks are on what the tab shows now. */
  frozen: z.string().max(100).optional(),
  note: z.string().max(2000),
  marks: z.array(z.object({ x: pixel, y: pixel, width: pixel.optional(), height: pixel.optional() })).max(9),
  /** A JPEG of about 200 KB at most, in base64, with the marks drawn in. */
  image: z.base64().startsWith("/9j/").max(300_000),
});
export type Annotation = z.output<typeof annotationSchema>;

export interface Drive {
  device: string;
  name: string;
  agent: string;
  since: string;
}

export interface DeviceRow {
  id: string;
  name: string;
  watchOnly: boolean;
  since: string;
  lastUse?: string;
}

export interface ConsoleState extends Status {
  /** Goes up with every change. */
  revision: number;
  /** The desktop's clock. */
  now: number;
  you: DeviceRow;
  devices: DeviceRow[];
  driver?: Drive;
  files: FileRow[];
  cursor: boolean;
  pushesReport: boolean;
  /** The tab that the owner has picked to be shown. */
  watched: Watched;
  /** The number of the audit's newest line. */
  lastSeq: number;
  framesCaptured: number;
}

/** All that the console knows of the bridge. */
export interface ConsoleBackend {
  readonly owner: {
    status(): Promise<Status>;
    report(request: ReportRequest): OwnerReport;
    markLooked(report: Pick<OwnerReport, "lastSeq" | "until">): void;
    pause(): Promise<void>;
    resume(note?: string, agent?: string): Promise<boolean>;
    lift(note?: string, agent?: string): Promise<boolean>;
    answer(id: string, approve: boolean, always?: boolean | "read", code?: string): Promise<void>;
    rememberAnswer(answer: RememberedAnswer): Promise<void>;
    forgetAnswer(id: string): Promise<RememberedAnswer>;
    setLimits(agent: string, limits: AgentLimits): Promise<void>;
    changeRule(pattern: string, rule: Rule | "forget"): Promise<RuleChange>;
    setDefault(rule: SiteRules["default"]): Promise<void>;
    revoke(agent: string): Promise<void>;
    setTools(agent: string, tools: ToolSet[]): Promise<void>;
    addLogin(login: NewLogin): Promise<LoginRow>;
    changeLogin(site: string, username: string, change: LoginChange): Promise<LoginRow>;
    removeLogin(site: string, username: string): Promise<LoginRow>;
    addPhone(phone: NewPhone): Promise<PhoneInvitation>;
    setPhoneDetails(details: boolean): Promise<void>;
    testPhone(): Promise<void>;
    removePhone(): Promise<void>;
    setSetting(name: string, value?: string): Promise<unknown>;
  };
  readonly news: Changes;
  readonly settings: Settings;
  readonly driving?: Drive;
  readonly framesCaptured: number;
  readonly target: Watched;
  readonly lastSeq: number;
  audit(filter: AuditFilter): AuditEntry[];
  lastRuns(filter: AuditFilter): RunTotals[];
  record(detail: string): void;
  /** Runs a write that must not fail its caller, and repeats it until the disk takes it. */
  writeSoon(name: string, write: () => void): void;
  files(): FileRow[];
  /** Where a cached file is, and what the site called it. */
  findFile(file: string): { path: string; name: string; sent(): void } | undefined;
  dropFile(file: string): void;
  /** Frames flow from the first viewer's arrival to the last one's leaving. Returns the way to leave. */
  view(viewer: (frame: ScreenFrame) => void): () => void;
  look(target: Watched): void;
  takeOver(device: string, name: string, agent?: string): Promise<void>;
  handBack(note?: string): Promise<void>;
  driverGone(): void;
  input(input: ScreenInput): Promise<void>;
  focus(): Promise<Focus>;
  freeze(shown: Watched): Promise<FrozenPicture>;
  annotate(annotation: Annotation): Promise<void>;
}
