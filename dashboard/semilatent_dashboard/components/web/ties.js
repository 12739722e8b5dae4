// A text whose words can be chosen, the regions that they light, and topics over time.

// Each word is {start, end, kind, colour, chosen, help, action}. A side has its own underline.
BLOCKS.sided = ({ text, words }, draw) => {
  const letters = [...text]; // Python counts code points.
  let done = 0;
  const pieces = words.flatMap(({ start, end, ...word }) => {
    const before = letters.slice(done, start).join("");
    const own = letters.slice(Math.max(start, done), end).join("");
    done = Math.max(done, end);
    return [before, draw({ ...word, type: "side", text: own })];
  });
  return h("p.sided", null, pieces, letters.slice(done).join(""));
};

BLOCKS.side = ({ text, kind, colour, chosen }) =>
  h(`span.side.${kind}${chosen ? ".chosen" : ""}`, { "--colour": colour }, text);

// Darkens the picture but for the marks, whose third number is a strength.
function paintLight(pen, marks, width, height) {
  pen.fillStyle = "rgba(8, 8, 20, .72)";
  pen.fillRect(0, 0, width, height);
  pen.save();
  pen.globalCompositeOperation = "destination-out";
  pen.scale(width, height);
  for (const [x, y, strength] of marks) {
    pen.fillStyle = pen.createRadialGradient(x, y, 0.03, x, y, 0.105);
    pen.fillStyle.addColorStop(0, `rgba(0, 0, 0, ${Math.sqrt(strength)})`);
    pen.fillStyle.addColorStop(1, "transparent");
    pen.fillRect(0, 0, 1, 1);
  }
  pen.restore();
}

// A player with a lane for each topic. A click on a lane seeks.
BLOCKS.lanes = ({ player, lanes }, draw) => {
  const element = draw(player);
  const slider = element.querySelector("input");
  const seek = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    slider.value = player.start + ((player.end - player.start) * (clientX - left)) / width;
    slider.oninput();
  };
  const rows = lanes.map(({ label, trace }) => [
    draw(label),
    h(".timeline.lane", { onclick: seek }, curves([trace], player.start, player.end), h("i.head")),
  ]);
  element.append(h(".bars.lanes", null, rows.flat()));
  return element;
};
