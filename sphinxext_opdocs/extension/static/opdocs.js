// Adds the filters to each opmatrix and opsupport. Without this script the whole table shows.
(() => {
  "use strict";

  const ANSWERS = ["yes", "no", "suspect"];
  const texts = (cells) => Array.from(cells, (cell) => cell.textContent);
  const distinct = (values) => [...new Set(values)].filter(Boolean);

  function labelled(text, control) {
    const label = document.createElement("label");
    label.append(`${text} `, control);
    return label;
  }

  function menu(name, values, first = "any") {
    const select = Object.assign(document.createElement("select"), { name });
    select.append(new Option(first, ""), ...distinct(values).map((value) => new Option(value)));
    return select;
  }

  // What a row says: of its one device in a matrix, and of each device in a support table.
  function claimsOf(row, titles) {
    const claim = ({ dataset }, device) => ({
      device,
      status: dataset.status,
      answers: new Map(ANSWERS.flatMap((a) => distinct(dataset[a].split(" ")).map((d) => [d, a]))),
    });
    if ("yes" in row.dataset) return [claim(row, row.cells[1].textContent)];
    const parts = row.querySelectorAll("[data-status]");
    return Array.from(parts, (part) => claim(part, titles[part.parentElement.cellIndex]));
  }

  // Takes `add`, `aten::add`, `torch.ops.aten.add.Tensor` and globs. A row may stand for all overloads.
  function nameMatcher(typed) {
    const text = typed.trim().toLowerCase().replace(/^.*::|^torch\.ops\.\w+\./, "");
    if (/[*?]/.test(text)) {
      const literal = text.replace(/[^\w*?]/g, "\\$&");
      const glob = new RegExp(`^${literal.replaceAll("*", ".*").replaceAll("?", ".")}$`);
      return (name) => glob.test(name) || glob.test(name.split(".")[0]);
    }
    const [first, ...rest] = text.split(".");
    const wholes = rest.length ? [first, `${first}.*`, rest[0], rest.join(".")] : [];
    return (name) => name.includes(text) || wholes.includes(name);
  }

  function addFilters(matrix, number) {
    const titles = texts(matrix.querySelectorAll("thead th"));
    const rows = Array.from(matrix.querySelectorAll("tbody tr"), (element) => ({
      element,
      names: element.cells[0].textContent.toLowerCase().split(", "),
      claims: claimsOf(element, titles),
    }));
    const claims = rows.flatMap((row) => row.claims);
    const columns = texts(matrix.querySelectorAll(".op-dtype"));

    const name = Object.assign(document.createElement("input"), { type: "search", name: "operator" });
    const dtype = menu("dtype", [...columns, ...claims.flatMap((claim) => [...claim.answers.keys()])]);
    const answer = menu("answer", ["no", "suspect", "unknown"], "yes");
    const device = menu("device", claims.map((claim) => claim.device));
    const status = menu("status", claims.map((claim) => claim.status));
    const controls = { Name: name, Dtype: dtype, Answer: answer, Device: device };
    if (status.length > 1) controls.Status = status;
    const count = document.createElement("output");
    const filters = Object.assign(document.createElement("div"), { className: "op-filters" });
    filters.append(...Object.entries(controls).map((pair) => labelled(...pair)), count);

    function holds(claim) {
      const asked = dtype.value ? [dtype.value] : columns.length ? columns : [...claim.answers.keys()];
      const answers = asked.map((each) => claim.answers.get(each) ?? "unknown");
      return (
        (!(dtype.value || answer.value) || answers.includes(answer.value || "yes")) &&
        (!device.value || claim.device === device.value) &&
        (!status.value || claim.status === status.value)
      );
    }

    function update() {
      const isNamed = nameMatcher(name.value);
      let shown = 0;
      for (const row of rows) {
        const matches = row.names.some(isNamed) && row.claims.some(holds);
        if (row.element.hidden === matches) row.element.hidden = !matches;
        shown += matches;
      }
      count.value = `${shown} of ${rows.length} rows`;
    }

    const keyOf = (control) => control.name + (number ? number + 1 : "");
    let lastChanged = null;

    function readUrl() {
      const query = new URLSearchParams(location.search);
      for (const control of Object.values(controls)) control.value = query.get(keyOf(control)) ?? "";
      lastChanged = null;
      update();
    }

    // A typed name is one step for Back, however many letters it has.
    function writeUrl({ target }) {
      const url = new URL(location);
      if (target.value) url.searchParams.set(keyOf(target), target.value);
      else url.searchParams.delete(keyOf(target));
      history[target === name && lastChanged === name ? "replaceState" : "pushState"](null, "", url);
      lastChanged = target;
      update();
    }

    filters.addEventListener("input", writeUrl);
    addEventListener("popstate", readUrl);
    readUrl();
    matrix.prepend(filters);
  }

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll(".op-matrix").forEach(addFilters);
  });
})();
