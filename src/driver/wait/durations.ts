// How long a call waits for each thing. Those of a page's timers are in `page/wait/rest.ts`.

/** For the site's answer to a request that reads, to a navigation, and to a request that writes. */
export const READ_MS = 10_000;
export const PAGE_MS = 20_000;
export const WRITE_MS = 30_000;
/** For the owner's answer. The question itself stays open. */
export const ASK_MS = 15_000;
/** For what a page's answer seldom needs, such as an animation or another site's script. */
export const INCIDENTAL_MS = 1500;
/** For a chain of timers, and for a name that a routine expects. */
export const EXPECTED_MS = 5000;
/** For what follows at once or not at all, and between two looks at a page. */
export const MOMENT_MS = 250;
/** What a call keeps of its time, in order to show the page. */
export const RESERVE_MS = 2000;
