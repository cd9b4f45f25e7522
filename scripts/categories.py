"""Print Unicode's general categories as C: their names, and runs of (first code point << 5 | category)."""

import unicodedata


def main() -> None:
    runs: list[tuple[int, str]] = []
    for code_point in range(0x110000):
        category = unicodedata.category(chr(code_point))
        if not runs or runs[-1][1] != category:
            runs.append((code_point, category))
    names = sorted({category for _, category in runs})
    print(f'static const char category_names[] = "{"".join(names)}";')
    print("static const uint32_t category_runs[] = {")
    print(",\n".join(str(start << 5 | names.index(category)) for start, category in runs))
    print("};")


if __name__ == "__main__":
    main()
