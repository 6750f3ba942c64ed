import { randomBytes } from "node:crypto";
import { BridgeError, misuse } from "../../../errors.ts";
import type { NewPhone, PhoneInvitation, PhoneSettings } from "../../../protocol/phone.ts";
import { productTitle } from "../../../protocol/profile.ts";
import { unwrapPasted } from "../../../text.ts";
import type { Store } from "../../state/store.ts";
import { NtfyFailure, publish } from "./ntfy.ts";

const GUESSABLE_BELOW = 16;
const lineOf = (detail: string) => ({ event: "phone", by: "owner", detail }) as const;

/** An address without a topic gets a random one. */
function parseAddress(typed: string): Pick<PhoneSettings, "server" | "topic"> {
  const text = unwrapPasted(typed);
  const address = text.includes("://") ? text : `https://${text}`;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || !/[.:]|^localhost$/.test(text.includes("://") ? "." : url.host))
    throw misuse(
      "That is not the address of an ntfy server.",
      "Give one such as https://ntfy.sh, with a topic or without.",
    );
  if (url.username || url.password || url.search)
    throw misuse("The address may hold no credentials and no query.", "Give an access token with --token-stdin.");
  const path = url.pathname.split("/").filter(Boolean);
  const topic = path.pop() ?? `pikobot-${randomBytes(16).toString("hex")}`;
  if (!/^[\w-]{1,64}$/.test(topic)) throw misuse("A topic is up to 64 letters, digits, dashes and underscores.");
  return { server: [url.origin, ...path].join("/"), topic };
}

export async function addPhone(
  store: Store,
  { url, token: typedToken, details = false }: NewPhone,
): Promise<PhoneInvitation> {
  const { server, topic } = parseAddress(url);
  const token = typedToken === undefined ? undefined : unwrapPasted(typedToken);
  if (token !== undefined && !/^[!-~]{1,500}$/.test(token))
    throw misuse("That is no ntfy access token.", "One begins with tk_ and has no spaces.");
  await store.changeVault(() => ({ phone: { server, topic, token, details } }), {
    line: lineOf(`added, through ${server}${details ? ", with details" : ""}`),
  });
  const { protocol, hostname } = new URL(server);
  const plain = protocol === "http:";
  const exposed = plain && !["127.0.0.1", "localhost", "[::1]"].includes(hostname);
  const guessable = !token && topic.length < GUESSABLE_BELOW;
  return {
    url: `${server}/${topic}`,
    appLink: `${server.replace(/^https?/, "ntfy")}/${topic}${plain ? "?secure=false" : ""}`,
    warnings: [
      ...(guessable ? ["Whoever guesses this short topic can answer for you. Leave it out to get a random one."] : []),
      ...(hostname === "ntfy.sh"
        ? []
        : ['For an iPhone, set upstream-base-url: "https://ntfy.sh" on that server, or a push may come hours late.']),
      ...(exposed ? ["Over http, anyone on the way to that server can read a push and answer for you."] : []),
    ],
  };
}

function knownPhone({ vault: { phone } }: Store): PhoneSettings {
  if (phone) return phone;
  throw new BridgeError("no-phone", "No phone is set up.", "Add one with: browser-bridge phone add https://ntfy.sh");
}

export async function setPhoneDetails(store: Store, details: boolean): Promise<void> {
  knownPhone(store);
  await store.changeVault(({ phone }) => ({ phone: phone && { ...phone, details } }), {
    restricts: !details,
    line: lineOf(details ? "pushes hold details" : "pushes hold no details"),
  });
}

export async function removePhone(store: Store): Promise<void> {
  knownPhone(store);
  await store.changeVault(() => ({ phone: undefined }), { restricts: true, line: lineOf("removed") });
}

export async function testPhone(store: Store): Promise<void> {
  const phone = knownPhone(store);
  const title = productTitle(store.config.name);
  await publish(phone, { title, message: "This is a test. Questions will arrive here." }).catch((error) => {
    if (!(error instanceof NtfyFailure)) throw error;
    throw new BridgeError("no-phone", `${phone.server} ${error.message}.`, "Check its address and access token.");
  });
}
