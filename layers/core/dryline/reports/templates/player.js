// Jumps to a moment of a call's recording, and moves the line that shows where it is.
document.querySelectorAll(".call-audio audio").forEach((audio) => {
  const trial = audio.closest(".trial-body");
  const cursor = trial.querySelector(".cursor");
  trial.addEventListener("click", (event) => {
    const jump = event.target.closest("[data-at]");
    if (!jump) return;
    audio.currentTime = Math.max(jump.dataset.at / 1000 - 0.2, 0);
    audio.play().catch(() => {});
  });
  audio.addEventListener("timeupdate", () => cursor.setAttribute("transform", `translate(${audio.currentTime * 1000})`));
});
