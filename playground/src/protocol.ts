// What the page and the engine say to each other. The Go side is internal/playground.

export interface File {
  name: string;
  text: string;
}

/** A case is all that a check depends on. With no release, the files decide. */
export interface Case {
  files: File[];
  release: string;
}

/** Lines count from 0, and characters in UTF-16 code units. */
export interface Position {
  line: number;
  character: number;
}

export interface Range {
  start: Position;
  end: Position;
}

/** The file is empty for text that none of the case's files holds. */
export interface Place {
  file: string;
  range: Range;
}

export interface Finding extends Place {
  rule: string;
  severity: "error" | "warning" | "note";
  message: string;
  help: string;
  related?: (Place & { message: string })[];
  /** The lines that count for nothing because of the finding. */
  lost?: (Place & { message: string })[];
}

export interface Card {
  name: string;
  meaning: string;
  facts: { label: string; text: string }[];
}

/** The result of each method. */
export interface Results {
  check: {
    findings?: Finding[];
    notices?: string[];
    targets?: string[];
    target: string;
    release: string;
    config: string;
    lines?: (Place & { text: string; fate: string; inEffect: boolean })[];
  };
  propose: { account?: string[]; diff: string; files?: File[] };
  secrets: { places?: string[]; files: File[] };
  search: { cards?: Card[]; total: number };
  hover: { card: Card | null; states: { where: string; key: string; fate: string; value: string }[] | null };
  complete: { label: string; text: string; range: Range; detail: string; meaning: string }[];
  releases: string[];
}

export interface Details {
  file?: number;
  position?: Position;
  target?: string;
  to?: string;
  query?: string;
}

/** The worker reports how much of the engine it has loaded, and then replies to each request in order. */
export type Message = { loaded: number } | { result: unknown } | { error: string } | { crash: string };
