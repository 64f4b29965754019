"""A bar chart, as SVG, of each engine's speed beside ingot's."""

from html import escape

COLOURS = ["#c2410c", "#1d4ed8", "#0f766e", "#7e22ce", "#64748b", "#a16207", "#be185d"]
LEFT, WIDTH, BAR, GAP, TOP = 150, 480, 13, 14, 64


def text(x: float, y: float, content: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(content)}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{BAR - 2}" fill="{colour}"/>'


def bar_chart(title: str, engines: list[str], milliseconds: dict[str, dict[str, float]]) -> str:
    """`milliseconds` is by case, then by engine. Each case's fastest engine gets a full bar."""
    parts = [text(12, 22, title, 'font-size="14" font-weight="bold"')]
    for i, engine in enumerate(engines):
        parts += [bar(12 + 104 * i, 34, 11, COLOURS[i]), text(28 + 104 * i, 44, engine)]
    y = TOP
    for case, times in milliseconds.items():
        parts.append(text(LEFT - 8, y + len(times) * BAR / 2 + 3, case, 'text-anchor="end"'))
        for engine, ms in times.items():
            width = WIDTH * min(times.values()) / ms
            parts.append(bar(LEFT, y, width, COLOURS[engines.index(engine)]))
            parts.append(text(LEFT + width + 5, y + 9, f"{ms:.3g} ms", 'font-size="10"'))
            y += BAR
        y += GAP
    size = f'width="{LEFT + WIDTH + 110}" height="{y}"'
    font = 'font-family="sans-serif" font-size="12"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join([head, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
