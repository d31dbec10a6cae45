// Adds the filters to each opmatrix and opsupport. Without this script the whole table shows.
(() => {
  "use strict";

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
    const claim = (element, device) => ({
      device,
      status: element.dataset.status,
      supported: element.dataset.supported.split(" "),
    });
    if ("supported" in row.dataset) return [claim(row, row.cells[1].textContent)];
    const parts = row.querySelectorAll("[data-status]");
    return Array.from(parts, (part) => claim(part, titles[part.parentElement.cellIndex]));
  }

  function addFilters(matrix) {
    const titles = texts(matrix.querySelectorAll("thead th"));
    const rows = Array.from(matrix.querySelectorAll("tbody tr"), (element) => ({
      element,
      name: element.cells[0].textContent.toLowerCase(),
      claims: claimsOf(element, titles),
    }));
    const claims = rows.flatMap((row) => row.claims);
    const columns = texts(matrix.querySelectorAll(".op-dtype"));

    const name = Object.assign(document.createElement("input"), { type: "search", name: "operator" });
    const dtype = menu("dtype", [...columns, ...claims.flatMap((claim) => claim.supported)]);
    const device = menu("device", claims.map((claim) => claim.device));
    const status = menu("status", claims.map((claim) => claim.status));
    const count = document.createElement("output");
    const filters = Object.assign(document.createElement("div"), { className: "op-filters" });
    filters.append(labelled("Name", name), labelled("Supports", dtype), labelled("Device", device));
    if (status.length > 1) filters.append(labelled("Status", status));
    filters.append(count);

    const holds = (claim) =>
      (!dtype.value || claim.supported.includes(dtype.value)) &&
      (!device.value || claim.device === device.value) &&
      (!status.value || claim.status === status.value);

    function update() {
      const text = name.value.trim().toLowerCase().replace(/^.*::/, "");
      let shown = 0;
      for (const row of rows) {
        const matches = row.name.includes(text) && row.claims.some(holds);
        if (row.element.hidden === matches) row.element.hidden = !matches;
        shown += matches;
      }
      count.value = `${shown} of ${rows.length} rows`;
    }

    filters.addEventListener("input", update);
    update();
    matrix.prepend(filters);
  }

  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll(".op-matrix").forEach(addFilters);
  });
})();
