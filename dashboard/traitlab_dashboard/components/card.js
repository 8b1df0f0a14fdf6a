const PNG_SCALE = 3

function element(tag, className, parent) {
  const made = document.createElement(tag)
  made.className = className
  parent?.append(made)
  return made
}

function download(name, blob) {
  const link = element("a", "")
  link.download = name
  link.href = URL.createObjectURL(blob)
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), 10000)
}

async function asSvg(item) {
  const stage = element("div", "", document.body)
  stage.style.cssText = "position: fixed; left: -9999px; top: 0"
  const [view] = (await Bokeh.embed.embed_item(item, stage)).roots
  await view.ready
  const blob = await view.export("svg").to_blob()
  view.remove()
  stage.remove()
  return blob
}

async function asPng(svg) {
  const image = new Image()
  image.src = URL.createObjectURL(svg)
  await image.decode()
  const canvas = new OffscreenCanvas(image.width * PNG_SCALE, image.height * PNG_SCALE)
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height)
  URL.revokeObjectURL(image.src)
  return canvas.convertToBlob()
}

async function save({ kind, name, content }) {
  const data = JSON.parse(content)
  if (kind === "csv") return download(name, new Blob(["\ufeff", data], { type: "text/csv" }))
  const svg = await asSvg(data)
  download(name, kind === "svg" ? svg : await asPng(svg))
}

export function render({ model }) {
  const card = element("figure", "")
  const top = element("div", "top", card)
  const heading = element("h2", "", top)
  const buttons = ["svg", "png", "csv"].map((kind) => {
    const button = element("button", "", top)
    button.textContent = kind.toUpperCase()
    button.title = `Save as ${button.textContent}`
    button.onclick = () => model.send_msg(kind)
    return button
  })
  const caption = element("figcaption", "", card)
  const body = element("div", "body", card)
  const message = element("p", "message", body)
  const status = element("p", "status", body)
  const progress = element("progress", "", card)

  const update = () => {
    const { state } = model
    card.setAttribute("aria-label", state.heading)
    card.setAttribute("aria-busy", state.status !== "")
    card.classList.toggle("outdated", state.outdated)
    card.classList.toggle("empty", state.message !== "")
    heading.textContent = heading.title = state.heading
    caption.textContent = caption.title = state.caption
    message.textContent = state.message
    status.textContent = state.status
    progress.value = state.fraction
    for (const button of buttons) button.disabled = state.outdated || state.message !== ""
  }
  model.on("state", update)
  model.on("msg:custom", save)
  update()
  return card
}
