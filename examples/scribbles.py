"""Cut objects out with a few strokes, and then add one more stroke without starting again.

python examples/scribbles.py OUTPUT.png
"""

import sys

import numpy as np
from PIL import Image, ImageDraw
from skimage import data

import pyncut

TABLE, SAUCER, CUP, COFFEE = 1, 2, 3, 4
COLOURS = np.array([(0, 0, 0), (40, 90, 255), (255, 220, 0), (0, 220, 120), (255, 0, 255)])

photo = data.coffee()
segmenter = pyncut.Segmenter(photo)
sheet = Image.new("L", photo.shape[1::-1])
pen = ImageDraw.Draw(sheet)


def cut_and_draw():
    seeds = np.asarray(sheet)
    tinted = (photo + COLOURS[segmenter.segment(seeds=seeds)]) // 2
    return np.where(seeds[..., None] > 0, COLOURS[seeds], tinted).astype(np.uint8)


pen.line([(40, 380), (30, 40), (130, 20)], TABLE, 5)
pen.line([(470, 30), (560, 80), (540, 360)], TABLE, 5)
pen.line([(110, 200), (140, 310), (290, 370), (400, 345), (455, 220)], SAUCER, 5)
pen.line([(360, 90), (290, 50), (210, 80)], CUP, 5)
pen.line([(290, 228), (260, 238), (215, 265)], CUP, 5)
first = cut_and_draw()

pen.line([(245, 150), (330, 140)], COFFEE, 5)
Image.fromarray(np.hstack([first, cut_and_draw()])).save(sys.argv[1])
