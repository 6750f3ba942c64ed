export const LIMITS = {
  /** How long a program may compute between two steps. */
  computeMs: 2000,
  memoryBytes: 128 * 1024 * 1024,
  /** The steps of one run that a model wrote. A routine's file may have more. */
  steps: 2000,
  routineSteps: 100_000,
  /** What it returns and logs in all, and how much of that the answer holds. The rest is a file. */
  outputCharacters: 5_000_000,
  answerCharacters: 8000,
  /** What one `text` or `read` gives. */
  textCharacters: 5_000_000,
  rows: 20_000,
  /** Runs at once in one connector. */
  runs: 16,
} as const;
