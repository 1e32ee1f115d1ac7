"""Plots the dissipation in a history that taylor_green wrote: plot_taylor_green.py HISTORY.csv PLOT.svg"""

import argparse

import matplotlib.pyplot as plt
import numpy as np


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history")
    parser.add_argument("plot")
    arguments = parser.parse_args()
    history = np.genfromtxt(arguments.history, delimiter=",", names=True)
    time = history["time"]
    # Pressure only lends energy to sound and takes it back.
    decay = history["pressure_work"] - np.gradient(history["energy"], time)

    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(6, 3.5), layout="constrained")
    axes.plot(time, decay, label="Decay of the kinetic energy")
    axes.plot(time, history["dissipation"], "--", label="Viscous dissipation")
    axes.set(xlabel="Time", ylabel="Rate", ylim=(0, None))
    axes.legend()
    figure.savefig(arguments.plot, metadata={"Date": None, "Creator": None})
    print(f"the decay peaks at {decay.max():.5f}, at t = {time[decay.argmax()]:.2f}")


if __name__ == "__main__":
    main()
