// The three ways to give files to a chat: its button, pasting and dropping.

export function onFiles(root, take) {
  const [area, input] = [root.querySelector(".chat"), root.querySelector("[type=file]")];
  root.querySelector(".attach").onclick = () => input.click();
  // These events stay here, or a form around the chat would take them for an edit.
  input.oninput = (event) => event.stopPropagation();
  input.onchange = () => {
    take([...input.files]);
    input.value = "";
  };

  area.onpaste = (event) => {
    const { files, types } = event.clipboardData;
    // Office programs add a picture of the text that was copied.
    const isText = types.includes("text/html") && event.clipboardData.getData("text/plain").trim();
    if (!files.length || isText) return;
    event.preventDefault();
    take([...files]);
  };

  const hasFiles = ({ dataTransfer }) => dataTransfer.types.includes("Files");
  area.ondragover = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    area.classList.add("dropping");
  };
  area.ondragleave = () => area.classList.remove("dropping");
  area.ondrop = (event) => {
    area.classList.remove("dropping");
    if (!hasFiles(event)) return;
    event.preventDefault();
    take([...event.dataTransfer.files]);
  };
}
