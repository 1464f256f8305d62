// The slider between two pictures of one view.
const album = JSON.parse(document.getElementById("album").textContent);

// Replaces the options with [value, text] pairs, and keeps the choice if it is still among them.
function offer(select, options, fallback = options[0][0]) {
  const chosen = select.value;
  select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  select.value = options.some(([value]) => String(value) === chosen) ? chosen : fallback;
}

// What can be shown of a view, by a key that no variant's name can collide with.
function sidesOf(view) {
  const sides = new Map();
  if (view.reference !== null) sides.set("reference", { text: "reference", picture: view.reference });
  for (const variant of view.variants) {
    const error = variant.flip === null ? "" : ` (FLIP ${variant.flip.toFixed(4)})`;
    sides.set(`variant ${variant.name}`, { ...variant, text: variant.name + error });
  }
  return sides;
}

for (const gallery of document.querySelectorAll(".gallery")) {
  const { views, baseline } = JSON.parse(gallery.querySelector("script").textContent);
  const control = (name) => gallery.querySelector(`[name=${name}]`);

  const show = () => {
    offer(control("case"), [...new Map(views.map((view) => [view.case, view.caseLabel]))]);
    const ofCase = views.filter((view) => view.case === Number(control("case").value));
    offer(control("view"), ofCase.map((view) => [view.number, view.number]));
    const sides = sidesOf(ofCase.find((view) => view.number === Number(control("view").value)));
    const options = [...sides].map(([key, side]) => [key, side.text]);
    offer(control("left"), options, ["reference", `variant ${baseline}`].find((key) => sides.has(key)));
    offer(control("right"), options, options.at(-1)[0]);
    for (const name of ["left", "right"]) {
      const side = sides.get(control(name).value);
      const image = gallery.querySelector(`img.${name}`);
      image.onload = () => image.classList.toggle("enlarged", image.width > image.naturalWidth);
      image.src = album[(control("errors").checked ? side.errorMap : null) ?? side.picture];
    }
  };
  const slide = () => gallery.style.setProperty("--split", `${control("split").value}%`);

  gallery.querySelector(".controls").addEventListener("change", show);
  control("split").addEventListener("input", slide);
  show();
  slide();
}
