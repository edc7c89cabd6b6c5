"""Prints examples/experiments/load.csv: six made-up weeks of hourly temperature and load."""

import math
import random
from datetime import datetime, timedelta


def main() -> None:
    noise = random.Random(1)
    weather = 0.0
    print("time,temperature,load")
    for hour in range(6 * 7 * 24):
        day = 2 * math.pi * hour / 24
        weather = 0.98 * weather + noise.gauss(0, 0.4)
        temperature = 8 - 4 * math.cos(day - 0.8) + weather
        habits = 500 - 90 * math.cos(day - 0.5) - 60 * math.cos(2 * day - 1.5)
        load = habits + 9 * max(15 - temperature, 0) + noise.gauss(0, 6)
        time = datetime(2024, 1, 1) + timedelta(hours=hour)
        print(f"{time:%Y-%m-%d %H:%M},{temperature:.1f},{load:.0f}")


if __name__ == "__main__":
    main()
