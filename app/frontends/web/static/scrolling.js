import { byId } from "./dom.js";

const NEAR_PX = 40;
const scroller = byId("scroller");
let atBottom = true;
let lastTop = 0;
/** Where the reader was before a reload. It holds while the replies above it are rendered, until the reader acts. */
let earlierPlace = null;

const isNearEnd = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_PX;
const parts = () => [...scroller.querySelectorAll(".run > *")];
const offsetOf = (part) => part.getBoundingClientRect().top - scroller.getBoundingClientRect().top;

export function followTheEnd() {
  atBottom = true;
  keepPlace();
}

function keepPlace() {
  const part = earlierPlace?.address === location.search && parts()[earlierPlace.index];
  if (part) {
    atBottom = false;
    scroller.scrollTop += offsetOf(part) - earlierPlace.offset;
  } else if (atBottom) scroller.scrollTop = scroller.scrollHeight;
  lastTop = scroller.scrollTop;
}

/** Such a change may pull the scroll position up, which is not the reader scrolling. */
function mayShrink({ removedNodes, target, attributeName, oldValue }) {
  if (attributeName) return target.getAttribute(attributeName) !== oldValue;
  return [...removedNodes].some((node) => node instanceof Element);
}

function followChanges() {
  const sizes = new ResizeObserver(keepPlace);
  [scroller, byId("transcript")].forEach((element) => sizes.observe(element));
  const changes = new MutationObserver((records) => records.some(mayShrink) && keepPlace());
  const watched = { subtree: true, childList: true, attributeFilter: ["hidden", "style"], attributeOldValue: true };
  changes.observe(scroller.parentElement, watched);
}

function followReader() {
  let hadSelection = false;
  scroller.onscroll = () => {
    if (scroller.scrollTop !== lastTop) atBottom = isNearEnd() || (atBottom && scroller.scrollTop > lastTop);
    lastTop = scroller.scrollTop;
  };
  const onClick = ({ target }) => {
    if (target.closest("summary")) atBottom = false;
    else if (target.closest(".question button:not(.copy)")) atBottom = true;
  };
  // An answer takes its button out of the question, so the click is read on its way down.
  scroller.addEventListener("click", onClick, { capture: true });
  document.addEventListener("selectionchange", () => {
    const hasSelection = !getSelection().isCollapsed && scroller.contains(getSelection().anchorNode);
    if (hasSelection && !hadSelection) atBottom = false;
    if (hadSelection && !hasSelection) atBottom ||= isNearEnd();
    hadSelection = hasSelection;
  });
}

function outlastReloads() {
  earlierPlace = JSON.parse(sessionStorage.getItem("place"));
  for (const action of ["pointerdown", "wheel", "keydown", "popstate"]) {
    addEventListener(action, () => (earlierPlace = null), { capture: true, passive: true });
  }
  addEventListener("pagehide", () => {
    const all = atBottom || isNearEnd() ? [] : parts();
    const index = all.findIndex((part) => part.offsetHeight > 0 && offsetOf(part) + part.offsetHeight > 0);
    const place = index < 0 ? null : { address: location.search, index, offset: offsetOf(all[index]) };
    sessionStorage.setItem("place", JSON.stringify(place));
  });
}

/** The page follows new events, unless the reader has scrolled up, opened a card or selected text. */
export function setUpScrolling() {
  followChanges();
  followReader();
  outlastReloads();
}
