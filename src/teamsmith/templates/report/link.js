// Keeps the state of controls in the page's address, so that a link, a reload or Back shows the same view.
const link = (() => {
  const bound = new Map();
  const read = (control) => (control.type === "checkbox" ? String(control.checked) : control.value);

  function write(control, value) {
    if (control.type === "checkbox") control.checked = value === "true";
    else control.value = value;
  }

  function save() {
    const changed = [...bound].filter(([, { control, usual }]) => read(control) !== usual);
    const address = new URL(location);
    address.search = new URLSearchParams(changed.map(([name, { control }]) => [name, read(control)]));
    // A page within a notebook has no address of its own.
    if (address.protocol !== "about:" && address.href !== location.href) history.replaceState(null, "", address);
  }

  function restore(name) {
    const { control, usual, prepare } = bound.get(name);
    const [before, wanted] = [read(control), new URLSearchParams(location.search).get(name) ?? usual];
    prepare?.(control, wanted);
    write(control, wanted);
    if (control.selectedIndex === -1) write(control, usual);
    return read(control) !== before;
  }

  return {
    // `react` is called now, and whenever one of the controls has changed. `prepare` readies one for a value.
    bind(controls, react, prepare) {
      for (const [name, control] of Object.entries(controls)) {
        bound.set(name, { control, usual: read(control), prepare });
        restore(name);
        control.addEventListener("input", react);
        // Browsers limit how often an address may change, and a slider would exceed that.
        control.addEventListener(control.type === "range" ? "change" : "input", save);
      }
      addEventListener("popstate", () => Object.keys(controls).map(restore).includes(true) && react());
      react();
    },
    set(control, value) {
      write(control, value);
      control.dispatchEvent(new Event("input"));
    },
    save,
  };
})();
