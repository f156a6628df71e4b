// One row of the builder for each field, shared shape, option of a union, and item of a list.

import * as shapes from "./shapes.js";
import { Names, isObject, typedNumber } from "./text.js";

const linesOf = (text) => [...new Set(text.split("\n").map((line) => line.trim()).filter(Boolean))];
const setOrDelete = (schema, key, value) => (value === "" ? delete schema[key] : (schema[key] = value));

const BOUNDS = [
  ...[["minimum", "maximum"], ["minLength", "maxLength"], ["minItems", "maxItems"]],
  ...[["minimum", "exclusiveMaximum"], ["exclusiveMinimum", "maximum"], ["exclusiveMinimum", "exclusiveMaximum"]],
];

/** Holds the form back while no value could meet these limits. An empty control is NaN, and passes. */
function checkLimits(controls) {
  const control = Object.fromEntries(controls.map((each) => [each.dataset.key, each]));
  const label = (each) => each.parentElement.firstChild.textContent;
  for (const each of controls) each.setCustomValidity("");
  for (const keys of BOUNDS) {
    const [low, high] = keys.map((key) => control[key]);
    const isOpen = keys.some((key) => key.startsWith("exclusive"));
    if (low.valueAsNumber > high.valueAsNumber || (isOpen && low.value && low.value === high.value)) {
      high.setCustomValidity(`Nothing fits between this and “${label(low)}”. Raise this, or lower that.`);
    }
  }
  if (control.multipleOf.valueAsNumber <= 0) control.multipleOf.setCustomValidity("Give a step above 0, or none.");
}

/** Lists `owner[key]` in `holder`, which has a list and a button that adds to it. */
export function showNames(builder, holder, owner, key) {
  const isFields = key === "properties";
  const rowOf = (named) => {
    const remove = () => {
      owner[key].splice(owner[key].indexOf(named), 1);
      if (isFields) shapes.setRequired(owner, named, false);
      else if (!owner[key].length) delete owner[key];
    };
    return new Row(builder, named.schema, { named, siblings: owner[key], group: isFields && owner, remove });
  };
  showRows(holder, [...(owner[key] ?? [])].map(rowOf), () => {
    const named = { name: "", schema: shapes.KINDS[isFields ? "string" : "group"].make() };
    (owner[key] ??= new Names()).push(named);
    if (isFields) shapes.setRequired(owner, named, true);
    return rowOf(named);
  });
}

function showRows(holder, rows, addRow) {
  const [list, add] = holder.querySelectorAll(":scope > :is(ul, button)");
  list.replaceChildren(...rows.map(({ element }) => element));
  add.hidden = !addRow;
  add.onclick = () => {
    const row = addRow();
    list.append(row.element);
    row.builder.write();
    row.element.querySelector(":is(input, select):not([hidden])").focus();
  };
}

class Row {
  #earlier = new Map();
  #offered = [];

  /** `place` has what is true of it: `named` and `siblings`, `group`, `lead`, `isOption`, `remove`. */
  constructor(builder, schema, place) {
    Object.assign(this, { builder, schema, place });
    this.element = builder.querySelector("template").content.firstElementChild.cloneNode(true);
    this.element.row = this;
    const parts = [...this.element.querySelectorAll("[data-part]")];
    this.parts = Object.fromEntries(parts.map((part) => [part.dataset.part, part]));
    this.#showPlace();
    this.#showKind();
    this.#listen();
  }

  get #core() {
    return shapes.layersOf(this.schema).at(-1);
  }

  get #described() {
    return shapes.layersOf(this.schema).find((layer) => "description" in layer) ?? this.schema;
  }

  #showPlace() {
    const { lead, name, required, description, remove } = this.parts;
    const { named, group } = this.place;
    Object.assign(lead, { hidden: !!named, textContent: this.place.lead });
    Object.assign(name, { hidden: !named, value: named?.name ?? "", ariaLabel: group ? "Field" : "Shape" });
    required.parentElement.hidden = !group;
    required.checked = !!group && !!group.required?.includes(named);
    description.value = this.#described.description ?? "";
    description.hidden = !named && !description.value;
    remove.hidden = !this.place.remove;
  }

  #showKind() {
    const { empty, choices, inner } = this.parts;
    const { builder } = this;
    const core = this.#core;
    const kind = shapes.kindOf(core);
    empty.checked = shapes.mayBeEmpty(this.schema);
    empty.parentElement.hidden = !empty.checked && (kind === "any" || !!this.place.isOption);
    choices.hidden = kind !== "choice";
    choices.value = choices.hidden ? "" : shapes.choicesOf(core).join("\n");
    inner.hidden = !["group", "list", "map", "either"].includes(kind);
    inner.lastElementChild.textContent = kind === "group" ? "Add to this group" : "Add a type";
    const item = { list: core.items, map: core.additionalProperties }[isObject(kind) ? "" : kind];
    if (kind === "group") showNames(builder, inner, core, "properties");
    else if (kind === "either") this.#showOptions(core);
    else showRows(inner, item ? [new Row(builder, item, { lead: "Each is" })] : []);
    this.#showLimits(core, isObject(kind) ? [] : (shapes.KINDS[kind]?.limits ?? []));
  }

  #showOptions(union) {
    const rowOf = (option, at) => {
      const remove = () => {
        shapes.removeOption(union, option, this.builder.root);
        this.#showKind();
        this.parts.type.focus();
      };
      return new Row(this.builder, option, { lead: at ? "Or" : "Either", isOption: true, remove });
    };
    showRows(this.parts.inner, shapes.optionsOf(union).map(rowOf), () => {
      const option = shapes.KINDS.string.make();
      return rowOf(option, shapes.branchesOf(union).push(option));
    });
  }

  #showLimits(core, keys) {
    const { limits, summary, kept } = this.parts;
    const controls = [...limits.querySelectorAll("[data-key]")];
    const offered = controls.filter(({ dataset }) => keys.includes(dataset.key));
    const all = () => shapes.layersOf(this.schema).flatMap(shapes.limitsOf);
    const count = () => (summary.textContent = all().length ? `Limits (${all().length})` : "Limits");
    for (const control of controls) {
      const { key } = control.dataset;
      const value = offered.includes(control) ? String(core[key]?.rawJSON ?? core[key] ?? "") : "";
      if (control.options && ![...control.options].some((each) => each.value === value)) control.add(new Option(value));
      control.parentElement.hidden = !offered.includes(control);
      control.value = value;
      control.oninvalid = () => (limits.open = true);
      control.oninput = () => {
        const read = control.type === "number" ? typedNumber : "json" in control.dataset ? JSON.parse : String;
        setOrDelete(core, key, control.value && read(control.value));
        count();
        checkLimits(controls);
      };
    }
    checkLimits(controls);
    const others = all().filter((key) => !(key in core && offered.some(({ dataset }) => dataset.key === key)));
    kept.textContent = others.length ? `Also kept, and shown under Schema: ${others.join(", ")}.` : "";
    limits.hidden = !offered.length && !others.length;
    count();
  }

  #listen() {
    const { name, type, required, empty, description, choices, remove } = this.parts;
    const { schema, place, builder } = this;
    name.oninput = () => (place.named.name = name.value.trim());
    required.oninput = () => shapes.setRequired(place.group, place.named, required.checked);
    description.oninput = () => setOrDelete(this.#described, "description", description.value);
    choices.oninput = () => shapes.setChoices(this.#core, linesOf(choices.value));
    empty.oninput = () => {
      (empty.checked ? shapes.allowEmpty : shapes.refuseEmpty)(schema, builder.root);
      this.#showKind();
    };
    type.oninput = () => {
      shapes.retype(schema, this.#offered[type.selectedIndex][0], this.#earlier, builder.root);
      this.#showKind();
    };
    remove.onclick = () => {
      this.element.parentElement.nextElementSibling.focus();
      this.element.remove();
      place.remove();
      builder.write();
    };
  }

  /** What depends on other rows. `shared` names each shape on offer, and `paths` finds every schema. */
  refresh(shared, paths) {
    const { name, type, choices } = this.parts;
    const { named, siblings } = this.place;
    const kind = shapes.kindOf(this.#core);
    const isLost = isObject(kind) && !paths.has(kind);
    const offered = new Map(Object.entries(shapes.KINDS).map(([key, { label }]) => [key, label]));
    for (const [shape, label] of shared) if (shape !== this.schema) offered.set(shape, label);
    for (const each of [...this.#earlier.keys(), kind].filter((one) => !offered.has(one))) {
      if (each === "other") offered.set(each, "As under Schema");
      else if (paths.has(each)) offered.set(each, `Same as ${paths.get(each).filter((step) => step !== "properties").join(".")}`);
    }
    if (isLost) offered.set(kind, "A removed shape");
    this.#offered = [...offered];
    type.replaceChildren(...this.#offered.map(([each, label]) => new Option(label, isObject(each) ? label : each, false, each === kind)));

    const isTaken = named && siblings.find((each) => each.name === named.name) !== named;
    const isEmptyGroup = kind === "group" && !this.#core.properties.length && !this.builder.emptyGroups.has(this.#core.properties);
    name.setCustomValidity(!named ? "" : !named.name ? "Name this, or remove it." : isTaken ? "Another has this name." : "");
    type.setCustomValidity(isLost ? "Its shape was removed. Choose another type." : isEmptyGroup ? "Add a field to this group." : "");
    choices.setCustomValidity(kind === "choice" && !choices.value.trim() ? "List its choices." : "");
  }
}
