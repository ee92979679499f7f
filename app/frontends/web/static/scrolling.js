import { byId } from "./dom.js";

let atBottom = true;

export function followTheEnd() {
  atBottom = true;
}

/** The page follows new events, unless the reader has scrolled up or opened a card. */
export function setUpScrolling() {
  const scroller = byId("scroller");
  let lastTop = 0;
  scroller.onscroll = () => {
    const isNearEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
    atBottom = isNearEnd || (atBottom && scroller.scrollTop >= lastTop);
    lastTop = scroller.scrollTop;
  };
  scroller.onclick = (event) => {
    if (event.target.closest("summary")) atBottom = false;
    else if (event.target.closest(".question .actions button")) atBottom = true;
  };
  const observer = new ResizeObserver(() => atBottom && scroller.scrollTo(0, scroller.scrollHeight));
  [scroller, byId("transcript")].forEach((element) => observer.observe(element));
}
