# Runs a script in a second PowerShell, relays its output, and ends it if the provider gives up.
# $in reads the session's input. Only what Windows PowerShell 5.1 has may be used, and no cmdlet:
# loading a module writes progress records.
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'

# Reading past the end of the request throws, so a request that was cut short runs nothing.
$request = [IO.BinaryReader]::new([IO.MemoryStream]::new([Convert]::FromBase64String($in.ReadLine())))
$marker = $request.ReadString()
$start = [Diagnostics.ProcessStartInfo]::new([Diagnostics.Process]::GetCurrentProcess().MainModule.FileName, $request.ReadString())
$directory = $request.ReadString()
$seconds = [double]$request.ReadString()
$childInput = [Convert]::FromBase64String($request.ReadString())
while ($name = $request.ReadString()) { $start.EnvironmentVariables[$name] = $request.ReadString() }

# Output travels as lines of ASCII, which no login shell or code page can alter. Latin-1 maps bytes to characters one to one.
$latin = [Text.Encoding]::GetEncoding(28591)
$out = [Console]::OpenStandardOutput()
function Send([int]$stream, [string]$bytes) {
    $line = $latin.GetBytes("`n$marker$stream$([Convert]::ToBase64String($latin.GetBytes($bytes)))`n")
    $out.Write($line, 0, $line.Length)
    $out.Flush()
}

if ($directory -match '^~($|[\\/])') { $directory = $HOME + $directory.Substring(1) }
if ($directory -and -not [IO.Directory]::Exists($directory)) {
    Send 0 "${marker}no-directory`n"
    exit
}
$start.WorkingDirectory = $directory
$start.UseShellExecute = $false
$start.CreateNoWindow = $true # It gets a console of its own, whose code page it may change.
$start.RedirectStandardInput = $start.RedirectStandardOutput = $start.RedirectStandardError = $true
$null = [Threading.ThreadPool]::SetMinThreads(8, 8) # Each read or write below holds a thread.
$child = [Diagnostics.Process]::Start($start)

$finished = $released = $false
try {
    Send 0 "${marker}start`n"
    Send 1 "${marker}start`n"
    $clock = [Diagnostics.Stopwatch]::StartNew()
    $writing = $child.StandardInput.BaseStream.WriteAsync($childInput, 0, $childInput.Length)
    $release = $in.ReadLineAsync() # A line lets what the script left running stay. The end of input does not.
    $pipes = $child.StandardOutput.BaseStream, $child.StandardError.BaseStream
    $buffers = [byte[]]::new(32768), [byte[]]::new(32768)
    $reads = $pipes[0].ReadAsync($buffers[0], 0, 32768), $pipes[1].ReadAsync($buffers[1], 0, 32768)
    $recent = ''
    $scriptEnded = $false

    # The clock is for a provider that vanishes, which WinRM does not notice.
    while (-not $release.IsCompleted -and ($reads[0] -or $reads[1] -or $scriptEnded) -and $clock.Elapsed.TotalSeconds -lt $seconds) {
        $pending = @(foreach ($task in $release, $writing, $reads[0], $reads[1]) { if ($task) { $task } })
        $null = [Threading.Tasks.Task]::WaitAny([Threading.Tasks.Task[]]$pending, 1000)
        if ($writing -and $writing.IsCompleted) {
            $writing = $null
            try { $child.StandardInput.Close() } catch { } # The script need not read its input.
        }
        foreach ($i in 0, 1) {
            if (-not $reads[$i] -or -not $reads[$i].IsCompleted) { continue }
            $bytes = $latin.GetString($buffers[$i], 0, $reads[$i].Result)
            $reads[$i] = $null
            if ($bytes.Length -eq 0) { continue }
            # The script's output ends with the marker, and not with its pipe, which a program that it started may hold.
            if ($i -eq 0) {
                $end = ($recent + $bytes).IndexOf($marker, [StringComparison]::Ordinal)
                if ($scriptEnded = $end -ge 0) { $bytes = $bytes.Substring(0, $end + $marker.Length - $recent.Length) }
                $recent += $bytes
                $recent = $recent.Substring([Math]::Max(0, $recent.Length - $marker.Length))
            }
            Send $i $bytes
            if ($i -eq 1 -or -not $scriptEnded) { $reads[$i] = $pipes[$i].ReadAsync($buffers[$i], 0, 32768) }
        }
        while ($scriptEnded -and -not $finished -and -not $release.IsCompleted -and $clock.Elapsed.TotalSeconds -lt $seconds) {
            if ($finished = $child.WaitForExit(100)) { Send 0 "$($child.ExitCode)`n" }
            elseif ($reads[1] -and $reads[1].IsCompleted) { break }
        }
    }
    $released = $release.IsCompleted -and $null -ne $release.Result
} finally {
    if (-not $released -and -not $child.HasExited) {
        if ($PSVersionTable.PSVersion.Major -ge 7) { $child.Kill($true) }
        else { $null = & "$env:SystemRoot\System32\taskkill.exe" /T /F /PID $child.Id }
    }
    [Environment]::Exit(0) # A read of the input may still be waiting.
}
