"""One small file in each language. Each has a function `area` and a method `Box.size`, where it can."""

SAMPLES = {
    "a.py": """\
import functools


@functools.cache
def area(
    w, h
):
    # of a rectangle
    return w + h


class Box:
    @property
    def size(self):
        return 1
""",
    "a.js": """\
export const area = (w, h) => {
  return w + h;
};

export default class Box {
  size() {
    return 1;
  }
}
""",
    "a.ts": """\
export function area(w: number, h: number): number {
  return w + h;
}

export class Box {
  @logged()
  size(): number {
    return 1;
  }
}
""",
    "a.go": """\
package shapes

func area(w, h int) int {
\treturn w + h
}

type Box struct {
\tw int
}

func (b *Box) size() int {
\treturn 1
}
""",
    "a.rs": """\
#[inline]
pub fn area(w: i32, h: i32) -> i32 {
    w + h
}

impl<T> Box<T> {
    fn size(&self) -> i32 {
        1
    }
}
""",
    "A.java": """\
class Box {
    static int area(int w, int h) {
        return w + h;
    }

    @Override
    public int size() {
        return 1;
    }
}
""",
    "a.c": """\
struct Box {
    int w;
};

static int *area(int w, int h)
{
    return w + h;
}
""",
    "a.cpp": """\
template <typename T>
T area(T w, T h) {
    return w + h;
}

int Box::size() const {
    return 1;
}
""",
    "a.rb": """\
def area(w, h)
  w + h
end

class Box
  def size
    1
  end
end
""",
    "a.php": """\
<?php
function area($w, $h) {
    return $w + $h;
}

class Box {
    #[Pure]
    public function size() {
        return 1;
    }
}
""",
}
