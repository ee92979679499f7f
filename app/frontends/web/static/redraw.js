/** Makes `element` hold what `fresh` does. Nodes that are the same stay, and with them the selection, focus and scroll. */
export function redraw(element, fresh) {
  const selected = selectedIn(element);
  update(element, fresh);
  if (selected && selectedIn(element)?.words !== selected.words) selectAgain(element, selected);
}

function update(parent, fresh) {
  const [olds, news] = [[...parent.childNodes], [...fresh.childNodes]];
  olds.slice(news.length).forEach((old) => old.remove());
  news.forEach((node, index) => {
    const old = olds[index];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old instanceof Text && node instanceof Text) updateText(old, node.data);
    else if (!old.cloneNode().isEqualNode(node.cloneNode())) old.replaceWith(node);
    // A Copy button that reads "Copied" keeps its word.
    else if (!old.matches("button")) update(old, node);
  });
}

/** Setting the whole text would collapse a selection in it. */
function updateText(node, words) {
  let same = 0;
  while (same < node.length && node.data[same] === words[same]) same += 1;
  node.replaceData(same, node.length - same, words.slice(same));
}

/** The selected words and how far into the element's text they begin, if they lie within it. */
function selectedIn(element) {
  const range = getSelection().rangeCount > 0 && getSelection().getRangeAt(0);
  if (!range || range.collapsed || !element.contains(range.commonAncestorContainer)) return null;
  const before = new Range();
  before.setStart(element, 0);
  before.setEnd(range.startContainer, range.startOffset);
  return { words: range.toString(), start: before.toString().length };
}

/** For words whose markup has changed, as when `**` closes or a list gains paragraphs. */
function selectAgain(element, { words, start }) {
  const all = element.textContent;
  const places = [all.lastIndexOf(words, start), all.indexOf(words, start)].filter((place) => place >= 0);
  const [nearest] = places.sort((one, other) => Math.abs(one - start) - Math.abs(other - start));
  if (nearest === undefined) return;
  getSelection().setBaseAndExtent(...pointAt(element, nearest), ...pointAt(element, nearest + words.length));
}

function pointAt(element, offset) {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (texts.nextNode() && offset > texts.currentNode.length) offset -= texts.currentNode.length;
  return [texts.currentNode, offset];
}
