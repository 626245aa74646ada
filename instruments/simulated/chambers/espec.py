"""An Espec P-300: every command is answered, and humidity comes in whole percent."""

from instruments.simulated.chambers.cabinet import HIGHEST_C, Cabinet
from instruments.simulated.rig import Rig


class EspecSimulator(Cabinet):
    command_end = b"\r\n"

    def __init__(self, rig: Rig, *, humidity_fitted: bool = True, separator: str = ",") -> None:
        super().__init__(rig)
        self.humidity_fitted, self.separator = humidity_fitted, separator
        #: Remote changes are locked on the panel.
        self.protected = False
        self._limits = {"TEMP,H": 105.0, "TEMP,L": 0.0, "HUMI,H": 100.0, "HUMI,L": 0.0}

    def handle(self, command: str) -> bytes | None:
        words = command.replace(" ", "").upper()
        try:
            if words.endswith("?"):
                reply = self._answer(words).replace(",", self.separator)
            else:
                reply = self._refusal(words) or f"OK:{command}"
        except KeyError:
            reply = "NA:CMD ERR"
        except ValueError:
            reply = "NA:PARA ERR"
        return f"{reply}\r\n".encode("latin-1")

    def _answer(self, query: str) -> str:
        air, limits, fitted = self.air, self._limits, self.humidity_fitted
        mode = "RUN" if self.program else "CONSTANT" if air.running else "STANDBY"
        temperature, humidity = f"{air.temperature_c:.1f}", f"{air.humidity_pct:.0f}" * fitted
        target_pct = f"{air.target_pct:.0f}" if air.humidity_on else "OFF"
        humidities = f"{humidity},{target_pct},{limits['HUMI,H']:.0f},{limits['HUMI,L']:.0f}"
        return {
            "ROM?": "P3ARCCN SIMULATED",
            "TYPE?": f"T,{'T,' * fitted}P-300,{HIGHEST_C}",
            "MODE?": mode,
            "MON?": f"{temperature},{humidity},{mode},{self.alarm:d}",
            "TEMP?": f"{temperature},{air.target_c:.1f},{limits['TEMP,H']},{limits['TEMP,L']}",
            "HUMI?": humidities if fitted else "NA:INVALID REQ",
            "ALARM?": "1,7" if self.alarm else "0",
        }[query]

    def _refusal(self, command: str) -> str | None:
        if self.protected:
            return "NA:PROTECT ON"
        if command.startswith("HUMI") and not self.humidity_fitted:
            return "NA:CONT NOT READY-1"
        head, value = command[:6], command[6:]
        if command == "MODE,CONSTANT":
            self.run()
        elif command in ("MODE,STANDBY", "MODE,OFF"):
            self.stop()
        elif command == "HUMI,SOFF":
            self.air.set(humidity_on=False)
        elif head in self._limits:
            self._limits[head] = float(value)
        elif head not in ("TEMP,S", "HUMI,S"):
            raise KeyError(command)
        elif not self._limits[f"{head[:5]}L"] <= float(value) <= self._limits[f"{head[:5]}H"]:
            return "NA:DATA OUT OF RANGE"
        elif head == "TEMP,S":
            self.air.set(target_c=self.target_c(value))
        else:
            self.air.set(target_pct=round(self.target_pct(value)), humidity_on=True)
        return None
