"""The benchmark's output: Markdown tables, and a plot of the ratios."""


def duration(seconds):
    milliseconds = seconds * 1000
    return f"{milliseconds:,.0f} ms" if milliseconds >= 100 else f"{milliseconds:.3g} ms"


class Report:
    def __init__(self, plots):
        self._ratios, self._plots = [], plots

    def begin(self, suite, title):
        self._suite, self._columns = suite, None
        print(f"\n### {title.rstrip('.')}", flush=True)

    def versus(self, work, ours, peers, target=None):
        """Each result is its seconds and its digest; a peer that timed out has None. Returns the ratio."""
        finished = {name: result for name, result in peers.items() if result}
        if wrong := {name: answer[0] for name, (_, answer) in finished.items() if answer != ours[1]}:
            raise SystemExit(f"{work}: the answers differ. Ours has {ours[1][0]} rows, and theirs {wrong}")
        best = min(finished, key=lambda name: finished[name][0])
        ratio = finished[best][0] / ours[0]
        peer = f"{best}, {duration(finished[best][0])}"
        cells = [
            work,
            f"{ours[1][0]:,}",
            duration(ours[0]),
            peer,
            f"{ratio:.1f}×",
            f"{target}×" if target else "",
        ]
        self.row(["Work", "Itemsets", "Ours", "Best peer", "Ratio", "Target"], cells)
        if target:
            self._ratios.append((f"{self._suite}: {work}", ratio, target))
        return ratio

    def figure(self, what, measured, target=""):
        self.row(["What", "Measured", "Target"], [what, measured, target])

    def row(self, columns, cells):
        if columns != self._columns:
            self._columns = columns
            print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        print(f"| {' | '.join(cells)} |", flush=True)

    def curves(self, name, panels, measures):
        """A column for each panel, with its thresholds and each miner's points; a row for each measure."""
        if not self._plots:
            return
        from matplotlib.figure import Figure

        figure = Figure(figsize=(3.4 * len(panels) + 1, 2.6 * len(measures)), layout="constrained")
        grid = figure.subplots(len(measures), len(panels), squeeze=False)
        for column, (title, (thresholds, lines)) in enumerate(panels.items()):
            for row, measure in enumerate(measures):
                for label, points in lines.items():
                    values = [point[row] or None for point in points]
                    grid[row, column].plot(
                        thresholds[: len(points)],
                        values,
                        ".-",
                        label=label,
                        color="k" if label == "engine" else None,
                    )
                grid[row, column].set(ylabel=measure, yscale="log" if len(measures) > 1 else "linear")
            grid[0, column].set_title(title, fontsize=10)
            grid[0, column].legend(fontsize=7, ncols=2)
        figure.savefig(self._plots / f"{name}.png", dpi=80, metadata={"Software": None})

    def plot_ratios(self):
        if not (self._plots and self._ratios):
            return
        from matplotlib.figure import Figure

        labels, ratios, targets = zip(*reversed(self._ratios), strict=True)
        figure = Figure(figsize=(8, 1 + 0.27 * len(labels)), layout="constrained")
        axes = figure.subplots()
        bars = axes.barh(labels, [ratio - 1 for ratio in ratios], left=1, color="#4c78a8")
        axes.bar_label(bars, [f"{ratio:.1f}×" for ratio in ratios], padding=6, fontsize=8)
        axes.scatter(targets, labels, marker="|", s=120, color="#e45756", label="target", zorder=3)
        axes.set(xscale="log", xlabel="times as fast as the best peer", xlim=(0.8, 2 * max(ratios)))
        axes.margins(y=0.01)
        axes.legend(loc="lower right")
        figure.savefig(self._plots / "speed.png", metadata={"Software": None})
