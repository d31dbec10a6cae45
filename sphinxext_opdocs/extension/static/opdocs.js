// Adds the filters to each opmatrix and opsupport, and lets a matrix's rows show their reasons.
// Without this script the whole table shows, and the reasons are in the list under it.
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

  function menu(name, values) {
    const select = Object.assign(document.createElement("select"), { name });
    select.append(new Option("any", ""), ...distinct(values).map((value) => new Option(value)));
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

  // Whether `text`, such as `add.out` or `aten.add.out`, names an overload of the row.
  // A row that is called `add` or `add.*` stands for all of them.
  function namesOverload({ names, spellings }, text) {
    const dot = text.lastIndexOf(".");
    const [head, overload] = [text.slice(0, dot), text.slice(dot)];
    const operator = names[0].split(".")[0];
    const wholes = [operator, `${operator}.*`, operator + overload];
    return [operator, spellings[0]].includes(head) && names.some((name) => wholes.includes(name));
  }

  // The ways to read what was typed, as tests of a row. The most exact comes first.
  function readingsOf(typed) {
    const text = typed.trim().toLowerCase().replace(/^.*::|^torch\.ops\.\w+\./, "");
    if (/[*?]/.test(text)) {
      const literal = text.replace(/[^\w*?]/g, "\\$&");
      const pattern = `${literal.replaceAll("*", ".*").replaceAll("?", ".")}$`;
      const [whole, ending] = [new RegExp(`^${pattern}`), new RegExp(`(^|\\.)${pattern}`)];
      return [
        (row) => row.names.some((name) => whole.test(name) || whole.test(name.split(".")[0])),
        (row) => row.spellings.some((spelling) => ending.test(spelling)),
      ];
    }
    const isPart = (name) => name.includes(text);
    if (!text.includes(".")) {
      const lastParts = (row) => row.spellings.map((spelling) => spelling.split(".").pop());
      return [(row) => row.names.some(isPart) || lastParts(row).some(isPart)];
    }
    // A source that is read from its declarations has no wrappers, but `linalg.det` is `linalg_det`.
    const declared = text.replace(/^torch\./, "").replaceAll(".", "_");
    return [
      (row) => row.spellings.some((each) => `.${each}`.endsWith(`.${text}`)) || namesOverload(row, text),
      (row) => row.names.some((name) => name.split(".")[0] === declared),
      (row) => row.names.some(isPart) || row.spellings.some(isPart),
    ];
  }

  // Takes `add`, `aten::add`, `torch.ops.aten.add.Tensor`, `torch.linalg.det`, `linalg.det` and globs.
  function nameMatcher(typed, rows) {
    return readingsOf(typed).find((reading) => rows.some(reading)) ?? (() => false);
  }

  function rowsOf(matrix) {
    const titles = texts(matrix.querySelectorAll("thead th"));
    return Array.from(matrix.querySelectorAll("tbody tr"), (element) => ({
      element,
      names: element.cells[0].textContent.toLowerCase().split(", "),
      spellings: distinct(element.dataset.spellings.toLowerCase().split(" ")),
      claims: claimsOf(element, titles),
    }));
  }

  // Gives each row a button that opens its reasons below it. A tap on a mark does the same.
  function addReasons(matrix, rows) {
    const lists = matrix.querySelectorAll(".op-reasons li > ul");
    if (!lists.length) return;
    const head = matrix.querySelector("thead tr");
    const title = { scope: "col", className: "op-why", textContent: "Why" };
    head.cells[1].after(Object.assign(document.createElement("th"), title));
    for (const { element } of rows) {
      const cell = Object.assign(element.insertCell(2), { className: "op-why" });
      if (!element.dataset.reasons) continue;
      const [operator, device] = texts([element.cells[0], element.cells[1]]);
      const button = Object.assign(document.createElement("button"), { type: "button" });
      button.setAttribute("aria-label", `Reasons for ${operator} on ${device}`);
      button.setAttribute("aria-expanded", false);
      cell.append(button);
    }

    matrix.querySelector("tbody").addEventListener("click", ({ target }) => {
      const cell = target.closest(".op-why, .op-no, .op-unknown, .op-suspect, .op-words, .op-others");
      const row = rows.find(({ element }) => element === cell?.parentElement);
      if (!row?.element.dataset.reasons) return;
      if (row.opened) {
        row.opened.remove();
        row.opened = null;
      } else {
        row.opened = Object.assign(document.createElement("tr"), { className: "op-reasons" });
        const wide = Object.assign(row.opened.insertCell(), { colSpan: head.cells.length });
        wide.append(lists[row.element.dataset.reasons].cloneNode(true));
        row.element.after(row.opened);
      }
      row.element.querySelector("button").setAttribute("aria-expanded", Boolean(row.opened));
    });
  }

  function addFilters(matrix, rows, number) {
    const claims = rows.flatMap((row) => row.claims);
    const columns = texts(matrix.querySelectorAll(".op-dtype"));

    const name = Object.assign(document.createElement("input"), { type: "search", name: "operator" });
    const dtype = menu("dtype", [...columns, ...claims.flatMap((claim) => [...claim.answers.keys()])]);
    const answer = menu("answer", [...ANSWERS, "unknown"]);
    const device = menu("device", claims.map((claim) => claim.device));
    const status = menu("status", claims.map((claim) => claim.status));
    const controls = { Name: name, Dtype: dtype, Answer: answer, Device: device };
    if (status.length > 1) controls.Status = status;
    const count = document.createElement("output");
    const notice = Object.assign(document.createElement("div"), { className: "op-notice" });
    notice.setAttribute("role", "alert");
    const filters = Object.assign(document.createElement("div"), { className: "op-filters" });
    filters.append(...Object.entries(controls).map((pair) => labelled(...pair)), count, notice);

    function holds(claim) {
      const asked = dtype.value ? [dtype.value] : columns.length ? columns : [...claim.answers.keys()];
      const answers = asked.map((each) => claim.answers.get(each) ?? "unknown");
      return (
        (!answer.value || answers.includes(answer.value)) &&
        (!device.value || claim.device === device.value) &&
        (!status.value || claim.status === status.value)
      );
    }

    function update() {
      const isNamed = nameMatcher(name.value, rows);
      let shown = 0;
      for (const row of rows) {
        const matches = isNamed(row) && row.claims.some(holds);
        if (row.element.hidden === matches) row.element.hidden = !matches;
        if (row.opened) row.opened.hidden = !matches;
        shown += matches;
      }
      count.value = `${shown} of ${rows.length} rows`;
    }

    const keyOf = (control) => control.name + (number ? number + 1 : "");
    // The control that the reader is still changing, and the URL's keys whose values do not exist.
    let inUse = null;
    let refused = [];

    function readUrl() {
      const query = new URLSearchParams(location.search);
      const typed = query.get(keyOf(name)) ?? "";
      if (name.value !== typed) name.value = typed; // setting it would disturb typing
      refused = [];
      notice.textContent = "";
      for (const select of [dtype, answer, device, status]) {
        const value = query.get(keyOf(select)) ?? "";
        select.value = value === "any" && select === answer ? "" : value;
        if (select.selectedIndex < 0) {
          select.value = "";
          refused.push(keyOf(select));
          notice.append(`This table has no ${select.name} "${value}", so that filter is off. `);
        }
      }
      // Whoever chooses only a dtype asks what supports it.
      if (dtype.value && !query.get(keyOf(answer))) answer.value = "yes";
      update();
    }

    // A typed name is one step for Back, and so is going through a menu with the arrow keys.
    function writeUrl({ target }) {
      const url = new URL(location);
      for (const key of refused) url.searchParams.delete(key);
      const value = target.value || (target === answer && dtype.value ? "any" : "");
      if (value) url.searchParams.set(keyOf(target), value);
      else url.searchParams.delete(keyOf(target));
      history[target === inUse ? "replaceState" : "pushState"](null, "", url);
      inUse = target;
      readUrl();
    }

    filters.addEventListener("input", writeUrl);
    filters.addEventListener("pointerdown", () => (inUse = null));
    addEventListener("popstate", () => {
      inUse = null;
      readUrl();
    });
    readUrl();
    matrix.prepend(filters);
  }

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll(".op-matrix").forEach((matrix, number) => {
      const rows = rowsOf(matrix);
      addReasons(matrix, rows);
      addFilters(matrix, rows, number);
    });
  });
})();
