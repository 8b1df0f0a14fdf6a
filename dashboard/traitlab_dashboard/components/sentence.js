export function render({ model }) {
  const line = document.createElement("p")
  line.setAttribute("role", "status")
  const update = () => {
    line.textContent = model.text
    line.className = model.tone
    line.style.minHeight = `${model.lines * 1.35}em`
  }
  model.on(["text", "tone", "lines"], update)
  update()
  return line
}
