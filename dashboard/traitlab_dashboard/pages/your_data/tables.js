const LONGEST_UNBROKEN = 32

const make = (tag, properties) => Object.assign(document.createElement(tag), properties)

function line(cells, tag, numeric) {
  const style = (text, column) => (numeric[column] ? "n" : text.length > LONGEST_UNBROKEN ? "long" : "short")
  const row = make("tr")
  row.append(...cells.map((text, column) => make(tag, { textContent: text, className: style(text, column) })))
  return row
}

// One tab stop for the whole table: the arrow keys move between rows, and Enter chooses one.
function makeChoosable(rows, model) {
  rows.forEach((row, place) => {
    row.tabIndex = place === (rows[model.current] ? model.current : 0) ? 0 : -1
    row.ariaCurrent = String(place === model.current)
    row.onclick = () => model.send_msg({ row: place })
    row.onkeydown = (event) => {
      const next = rows[place + { ArrowDown: 1, ArrowUp: -1 }[event.key]]
      if (event.key === "Enter") row.click()
      if (!next) return
      event.preventDefault()
      row.tabIndex = -1
      next.tabIndex = 0
      next.focus()
    }
  })
}

function section(table, number, model) {
  const top = make("div", { className: "top" })
  top.append(make("h2", { textContent: table.title }))
  if (table.savable) {
    const onclick = () => model.send_msg({ save: number })
    top.append(make("button", { textContent: "CSV", title: "Save as CSV", className: "quiet", disabled: model.outdated, onclick }))
  }
  const element = make("table", { ariaLabel: table.title })
  const rows = table.rows.map((cells) => line(cells, "td", table.numeric))
  element.createTHead().append(line(table.columns, "th", table.numeric))
  element.createTBody().append(...rows)
  if (model.choosable) makeChoosable(rows, model)
  const scroller = make("div", { className: "scroller", tabIndex: model.choosable ? -1 : 0 })
  scroller.append(element)
  const whole = make("section")
  whole.append(top, scroller, make("small", { textContent: table.note }))
  return whole
}

export function render({ model }) {
  const root = make("div")
  const draw = () => {
    root.className = model.outdated ? "outdated" : ""
    root.replaceChildren(...model.tables.map((table, number) => section(table, number, model)))
  }
  model.on(["tables", "outdated", "current"], draw)
  draw()
  return root
}
