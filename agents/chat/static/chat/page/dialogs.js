/** Shows a dialog until it is cancelled or `act` succeeds. A failure is shown inside it. */
export function confirmWith(dialog, act) {
  const problem = dialog.querySelector("[role=alert]");
  problem.textContent = "";
  dialog.querySelector(".cancel").onclick = () => dialog.close();
  dialog.querySelector("form").onsubmit = async (event) => {
    event.preventDefault();
    try {
      await act();
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    }
  };
  dialog.showModal();
}
