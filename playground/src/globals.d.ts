/** The cases that build.js reads from fixtures/examples. */
declare const EXAMPLES: (import("./protocol").Case & { title: string })[];

/** Go's own wasm_exec.js, which defines Go. */
declare module "go-runtime";

declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}

/** The function that cmd/playground defines once it runs. */
declare function ctrdlint(request: string): string;
