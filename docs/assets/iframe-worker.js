// Browsers start no worker on a page that was opened as a file, so the search runs its script in a hidden frame.
// The theme looks for this file's name, and fetches a script from the network if it is missing.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    constructor(address) {
      super();
      const frame = document.createElement("iframe");
      frame.hidden = true;
      const inner = document.body.appendChild(frame).contentWindow;
      this.started = new Promise((resolve) => {
        const start = () => {
          inner.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
          const script = Object.assign(inner.document.createElement("script"), { src: address });
          inner.document.head.appendChild(script).onload = () => resolve(inner);
        };
        frame.onload = start;
        frame.srcdoc = "<!doctype html>";
      });
    }

    async postMessage(data) {
      (await this.started).dispatchEvent(new MessageEvent("message", { data }));
    }
  };
}
