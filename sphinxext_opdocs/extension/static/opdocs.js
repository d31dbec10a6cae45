// Adds the filters to each opmatrix. Without this script the whole table shows.
(() => {
  "use strict";

  function labelled(text, control) {
    const label = document.createElement("label");
    label.append(`${text} `, control);
    return label;
  }

  function menu(name, values) {
    const select = document.createElement("select");
    select.name = name;
    select.append(new Option("any", ""), ...values.map((value) => new Option(value)));
    return select;
  }

  function addFilters(matrix) {
    const rows = Array.from(matrix.querySelectorAll("tbody tr"), (element) => ({
      element,
      name: element.cells[0].textContent.toLowerCase(),
      device: element.cells[1].textContent,
      supported: element.dataset.supported.split(" "),
    }));
    const columns = Array.from(matrix.querySelectorAll(".op-dtype"), (cell) => cell.textContent);
    const dtypes = new Set([...columns, ...rows.flatMap((row) => row.supported)]);
    dtypes.delete("");

    const name = Object.assign(document.createElement("input"), { type: "search", name: "operator" });
    const dtype = menu("dtype", [...dtypes]);
    const device = menu("device", [...new Set(rows.map((row) => row.device))]);
    const count = document.createElement("output");
    const filters = Object.assign(document.createElement("div"), { className: "op-filters" });
    filters.append(labelled("Name", name), labelled("Supports", dtype), labelled("Device", device), count);

    function update() {
      const text = name.value.trim().toLowerCase().replace(/^.*::/, "");
      let shown = 0;
      for (const row of rows) {
        const matches =
          row.name.includes(text) &&
          (!dtype.value || row.supported.includes(dtype.value)) &&
          (!device.value || row.device === device.value);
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
