function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties))
}

const BUILDERS = {
  button(parent, field, send) {
    return add(parent, "button", {
      textContent: field.label,
      title: field.help,
      className: field.primary ? "primary" : "",
      onclick: () => send(null),
    })
  },
  select(parent, field, send) {
    const label = add(parent, "label")
    const select = add(label, "select", { ariaLabel: field.label, onchange: () => send(select.value) })
    label.prepend(field.label)
    for (const option of field.options) add(select, "option", { textContent: option, value: option })
    select.value = field.shown[0]
    add(label, "small", { textContent: field.help })
    return select
  },
  text(parent, field, send) {
    const label = add(parent, "label", { textContent: field.label })
    const input = add(label, "input", { type: "text", ariaLabel: field.label, maxLength: 500, value: field.shown[0] })
    input.onchange = () => send(input.value)
    add(label, "small", { textContent: field.help })
    return input
  },
  ticks(parent, field, send) {
    const group = add(parent, "fieldset")
    add(group, "legend", { textContent: field.label })
    const list = add(group, "div", { className: "ticks" })
    for (const option of field.options) {
      const label = add(list, "label")
      const box = add(label, "input", { type: "checkbox", value: option, checked: field.shown.includes(option) })
      box.dataset.key = `${field.key} ${option}`
      label.append(option)
    }
    list.onchange = () => send([...list.querySelectorAll(":checked")].map((box) => box.value))
    return group
  },
}

function save({ name, content }) {
  const marked = name.endsWith(".csv") ? ["\ufeff", content] : [content]
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(new Blob(marked)) })
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), 10000)
}

export function render({ model }) {
  const root = document.createElement("div")
  const progress = Object.assign(document.createElement("progress"), { ariaLabel: "Progress" })
  const opened = new Set()

  // Buttons that stay are left in place, since a click is lost if its button is replaced halfway through.
  let buttons = new Map()
  const drawRow = () => {
    const row = root.firstChild ?? add(root, "div", { className: "fields row" })
    const build = (field) => BUILDERS.button(row, field, (value) => model.send_msg({ key: field.key, value }))
    const wanted = new Map(model.fields.map((field) => [field.key, buttons.get(field.key) ?? build(field)]))
    for (const [key, button] of buttons) if (!wanted.has(key)) button.remove()
    buttons = wanted
    for (const [place, part] of [progress, ...wanted.values()].entries()) {
      if (row.children[place] !== part) row.insertBefore(part, row.children[place] ?? null)
    }
  }

  const draw = () => {
    if (model.arrangement === "row") return drawRow()
    const focused = root.getRootNode().activeElement?.dataset.key
    root.replaceChildren()
    const groups = new Map([["", add(root, "div", { className: `fields ${model.arrangement}` })]])
    for (const field of model.fields) {
      if (!groups.has(field.group)) {
        const [name] = field.group.split(":")
        const fold = add(root, "details", { open: opened.has(name) })
        fold.ontoggle = () => (fold.open ? opened.add(name) : opened.delete(name))
        add(fold, "summary", { textContent: field.group })
        groups.set(field.group, add(fold, "div", { className: "fields" }))
      }
      const send = (value) => model.send_msg({ key: field.key, value })
      BUILDERS[field.kind](groups.get(field.group), field, send).dataset.key = field.key
    }
    const again = [...root.querySelectorAll("[data-key]")].find((control) => control.dataset.key === focused)
    again?.focus({ preventScroll: true })
  }
  const advance = () => {
    progress.hidden = model.fraction === null
    if (model.fraction) progress.value = model.fraction
    else progress.removeAttribute("value")
  }
  model.on("fields", draw)
  model.on("fraction", advance)
  model.on("msg:custom", (message) => (message.name ? save(message) : draw()))
  draw()
  advance()
  return root
}
