const CHUNK_BYTES = 2_000_000

const make = (tag, properties) => Object.assign(document.createElement(tag), properties)

// A file dropped beside its box would otherwise take the page's place, and all uploads with it.
document.ondragover = document.ondrop = (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault()
}

export function render({ model }) {
  const root = make("div")
  const shown = new Map()
  let queue = Promise.resolve()
  let answered = () => {}
  model.on("msg:custom", (goOn) => answered(goOn))

  // Each message waits for the server's answer, so a refused file is never sent and chunks never pile up.
  const ask = (message) =>
    new Promise((resolve) => {
      answered = resolve
      model.send_msg(message)
    })

  async function upload(key, files, progress) {
    const [file] = files
    Object.assign(progress, { hidden: false, value: 0 })
    try {
      let goOn = await ask({ begin: key, name: file.name, size: file.size, count: files.length })
      for (let start = 0; goOn && start < file.size; start += CHUNK_BYTES) {
        goOn = await ask({ chunk: await file.slice(start, start + CHUNK_BYTES).arrayBuffer() })
        progress.value = (start + CHUNK_BYTES) / file.size
      }
    } catch {
      await ask({ unreadable: file.name })
    }
    progress.hidden = true
  }

  function slot({ key, label }) {
    const progress = make("progress", { hidden: true, ariaLabel: "Uploading" })
    const take = (files) => files.length && (queue = queue.then(() => upload(key, files, progress)))
    const input = make("input", { type: "file", hidden: true })
    input.onchange = () => {
      take([...input.files])
      input.value = ""
    }
    const choose = make("button", { ariaLabel: `Choose a file: ${label}`, onclick: () => input.click() })
    const remove = make("button", { textContent: "Remove", ariaLabel: `Remove the file: ${label}`, className: "quiet" })
    remove.onclick = () => {
      model.send_msg({ remove: key })
      choose.focus()
    }
    const [box, top, note] = [make("div", { className: "slot", role: "group", ariaLabel: label }), make("div", { className: "top" }), make("small")]
    top.append(make("b", { textContent: label }), remove, choose)
    box.append(top, note, progress, input)
    box.ondragover = box.ondragleave = box.ondrop = (event) => {
      event.preventDefault()
      box.classList.toggle("over", event.type === "dragover")
      if (event.type === "drop") take([...event.dataTransfer.files])
    }
    return { box, choose, remove, note }
  }

  const draw = () => {
    for (const one of model.slots) {
      if (!shown.has(one.key)) shown.set(one.key, slot(one))
      const { box, choose, remove, note } = shown.get(one.key)
      box.classList.toggle("filled", one.file !== "")
      choose.textContent = one.file ? "Replace…" : "Choose…"
      remove.hidden = !one.file
      note.textContent = one.file ? `✓ ${one.file}` : one.help
    }
    const boxes = model.slots.map((one) => shown.get(one.key).box)
    if (boxes[0] !== root.firstChild) root.replaceChildren(...boxes)
  }
  model.on("slots", draw)
  draw()
  return root
}
