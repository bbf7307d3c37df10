"""Voices: named groups of a signal's channels.

To add one, write its file, and name it in `VOICES`, whose order is the channels' order.
"""

from glaudio.encoding.voices.base import Voice
from glaudio.encoding.voices.echo import Echo
from glaudio.encoding.voices.features import FeatureVoice
from glaudio.encoding.voices.labels import LabelVoice
from glaudio.encoding.voices.structure import Structure

VOICES: tuple[type[Voice], ...] = (FeatureVoice, Structure, Echo, LabelVoice)
