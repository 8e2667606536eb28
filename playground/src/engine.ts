import type { Case, Details, Message, Results } from "./protocol";

/** Engine is the page's side of the worker. After a crash, the next request starts a new one. */
export class Engine {
  private worker: Worker | undefined;
  private waiting: { resolve(result: unknown): void; reject(error: Error): void }[] = [];

  constructor(private readonly onProgress: (share: number) => void) {}

  ask<Method extends keyof Results>(method: Method, asked: Case, details: Details = {}): Promise<Results[Method]> {
    if (!this.worker) {
      this.worker = new Worker("worker.js", { type: "module" });
      this.worker.onmessage = (event: MessageEvent<Message>) => this.receive(event.data);
      this.worker.onerror = () => this.receive({ crash: "its script did not load" });
    }
    this.worker.postMessage(JSON.stringify({ method, case: asked, ...details }));
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  private receive(message: Message): void {
    if ("loaded" in message) {
      this.onProgress(message.loaded);
    } else if ("result" in message) {
      this.waiting.shift()?.resolve(message.result);
    } else if ("error" in message) {
      this.waiting.shift()?.reject(new Error(message.error));
    } else {
      this.worker?.terminate();
      this.worker = undefined;
      for (const request of this.waiting.splice(0)) {
        request.reject(new Error(`the engine has stopped: ${message.crash}`));
      }
    }
  }
}
