"""What providers call each quantity, and the units that they give it in."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from wavelens.buoy.record import ContentError, excerpt
from wavelens.buoy.settings import Chosen, HeightUnit, fixed_zone

# Spelt as `normalise_name` leaves them, best first. Whole names only, so that no swell, wind-sea,
# partition or maximum height is taken for Hs.
_ALIASES = {
    "hs": """hm0 hmo vhm0 wssh spectralsignificantwaveheight significantwaveheighthm0 waveheighthm0
        hs wvht wavehs vcar hsig swh sigwaveheight sigwaveht significantwaveheight
        significantheight sigheight waveheightsignificant wavesignificantheight
        seasurfacewavesignificantheight significantwaveheighths waveheighths
        significantheightofwave significantheightofwindandswellwaves
        significantheightofwaves significantwaveht observedsignificantwaveheight
        totalsignificantwaveheight significantheightofcombinedwindwavesandswell hstotal
        alturasignifdeloleaje alturasignificante alturasignificativa hauteursignificative
        significantegolfhoogte signifikantewellenhöhe
        vtdh vghs vwh whth vavh h13 h13d h0 waveheight waveht""",
    "tp": """pp1d tp tpeak vtpk dpd wavetp wppe vtp peakperiod peakwaveperiod wavepeakperiod
        waveperiodpeak dominantperiod dominantwaveperiod dominantwpd periododepico
        seasurfacewaveperiodatvariancespectraldensitymaximum""",
    "tz": """tz tm02 t02 vtm02 vtza wavetz apd avp wpmh upcrossperiod zerocrossingperiod
        zeroupcrossingperiod seasurfacewavezeroupcrossingperiod
        seasurfacewavemeanperiodfromvariancespectraldensitysecondfrequencymoment
        meanperiod meanwaveperiod averageperiod averagewaveperiod averagewpd tm waveta
        seasurfacewavemeanperiod mp2 mwp periodomedio waveperiod""",
    "direction": """dp dirp vped wavedp wpdi mwd peakdirection peakdir peakwavedirection
        dirtp dirtptrue wpdir dominantwavedirection
        seasurfacewavefromdirectionatvariancespectraldensitymaximum
        wavedirection wavedir vmdr vdir meanwavedirection meanwavedir meandirection mdir
        seasurfacewavefromdirection direccmediadeproced direction dir""",
    "wind_speed": "windspeed wspd windspd wind",
    "wind_direction": "winddirection wdir wd winddir windfromdirection",
    "time": """time datetime timestamp dateandtime epochtime epoch unixtime isotime timedate
        observationtime obstime measurementtime wavetime dateheure zeit hora heure
        datatimestamp waarnemingtijd tijd uhrzeit""",
    "date": "date datum fecha waarnemingdatum",
    "year": "year yyyy yy yr",
    "month": "month mm mo",
    "day": "day dd dy",
    "hour": "hour hh hr",
    "minute": "minute min mn",
    "second": "second sec ss",
    "station": """stationid stnid station platformid platformcode buoyid spotterid siteid
        sitenumber wmoid wmoplatformcode cdipstationid stationname sitename site buoy buoyname
        meetpuntidentificatie""",
    "flag": """waveflagprimary waveqc wavequalitycontrol qflag qcflag qualityflag qualitycode
        valueqc qc flag quality kwaliteitsoordeelcode""",
    "variable": "variable parameter grootheidcode",
    "value": "value resultmean numeriekewaarde",
    "unit": "unit units eenheidcode",
    "reason": "reason",
    "simulated": "simulated",
    "modelled": "modelled",
    "middle_s": "middles",
}
CHOSEN_BY_USER = -1  # the rank above every alias
_MEANINGS = {
    alias: (quantity, rank)
    for quantity, aliases in _ALIASES.items()
    for rank, alias in enumerate(aliases.split())
}


def _factors(*spellings: tuple[str, float]) -> dict[str, float]:
    return {unit: factor for units, factor in spellings for unit in units.split()}


_METRES = _factors(
    ("m meter meters metre metres", 1),
    ("cm centimeter centimeters centimetre centimetres", 0.01),
    ("mm millimeter millimeters millimetre millimetres", 0.001),
    ("ft foot feet", 0.3048),
)
_METRES_PER_SECOND = _factors(
    ("ms ms1 mps msec metersecond meterssecond metrespersecond meterspersecond", 1),
    ("kn kt kts knot knots", 1852 / 3600),
    ("kmh kmh1 kph kmhr", 1 / 3.6),
    ("mph", 0.44704),
    ("cms cms1", 0.01),
)
_SECONDS = _factors(("s sec secs second seconds", 1))
_DEGREES = _factors(("deg degt degree degrees", 1), ("rad radian radians", 57.29577951308232))
_UNITS = {
    "hs": _METRES,
    "tp": _SECONDS,
    "tz": _SECONDS,
    "direction": _DEGREES,
    "wind_speed": _METRES_PER_SECOND,
    "wind_direction": _DEGREES,
}
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LAST_WORD = re.compile(r"(.{1,100}?)(?:[ _]in)?[ _,/]{1,3}([^ _,]{1,20})")
_OTHER_HEIGHT = re.compile(r"swell|windsea|windwave|max|partition")


def normalise_name(text: str) -> str:
    """Letters and digits alone, in lower case: `Wave_Height` and `wave height` are one name."""
    return re.sub(r"[\W_]+", "", text).casefold()


@dataclass(frozen=True)
class Heading:
    """A column's or variable's name, understood. `notes` are its unit, zone and other asides."""

    text: str
    key: str
    quantity: str | None
    rank: int
    notes: tuple[str, ...]

    def factor(self, height_unit: HeightUnit = "m") -> float:
        """What turns the values into metres, seconds, degrees or metres a second."""
        units = _UNITS[str(self.quantity)]
        notes = [note for note in self.notes if normalise_name(note)]
        for note in notes:
            if normalise_name(note) in units:
                return units[normalise_name(note)]
        if self.quantity != "hs":
            return float("nan") if notes and self.quantity == "wind_speed" else 1
        unknown = [
            note for note in notes if normalise_name(note) not in (*_MEANINGS, "significant")
        ]
        if unknown and self.rank != CHOSEN_BY_USER:
            raise ContentError(
                f"the unit {excerpt(unknown[0])} of {excerpt(self.text)} is not known",
                "Give heights in m, cm, mm or ft",
            )
        return _METRES[height_unit]


@lru_cache(maxsize=4096)
def parse_heading(text: str, unit: str = "", chosen: Chosen = ()) -> Heading:
    """Read a name such as `Hs(Hm0)(m)`, `wave_height_ft` or `time (UTC)`."""
    text = unicodedata.normalize("NFKC", text).strip()
    asides = [*_BRACKETS.findall(text), *(_BRACKETS.findall(unit) or [unit])]
    notes = [note.strip() for aside in asides for note in aside.split(",")]
    name = _BRACKETS.sub(" ", text).strip()
    ending = _LAST_WORD.fullmatch(_CAMEL_HUMP.sub(" ", name))
    if normalise_name(name) not in _MEANINGS and ending and _is_unit_or_zone(ending[2]):
        name, notes = ending[1], [ending[2], *notes]
    key = normalise_name(name)
    quantity, rank = _MEANINGS.get(key, (None, 0))
    # Spelt just so, SwH is NDBC's swell height.
    if quantity == "hs" and (name == "SwH" or _OTHER_HEIGHT.search(normalise_name("".join(notes)))):
        quantity = None
    for kind, note_rank in (_MEANINGS.get(normalise_name(note), (None, 0)) for note in notes):
        if kind == quantity == "hs":  # as in Hs (Hm0)
            rank = note_rank
    for chosen_name, meaning in chosen:
        if normalise_name(chosen_name) in (key, normalise_name(text)):
            quantity, rank = meaning, CHOSEN_BY_USER
    return Heading(text, key, quantity, rank, tuple(notes))


def _is_unit_or_zone(word: str) -> bool:
    is_unit = any(normalise_name(word) in units for units in _UNITS.values())
    return is_unit or fixed_zone(word) is not None or word.casefold() == "local"
